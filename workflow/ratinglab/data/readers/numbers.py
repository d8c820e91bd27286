from ratinglab.data.readers.format import among as among
from ratinglab.data.readers.format import as_number as as_number
