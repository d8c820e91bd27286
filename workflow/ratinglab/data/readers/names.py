from ratinglab.data.readers.columns import role_of as role_of
