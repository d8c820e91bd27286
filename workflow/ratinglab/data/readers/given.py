from ratinglab.data.readers.read import codes_in_given_order as codes_in_given_order
from ratinglab.data.readers.read import rereadable as rereadable
