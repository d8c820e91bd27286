"""From a user's file to a `Dataset`, in the order of the data's way:

    containers        folders, archives and compression
    tables, text      one table from any kind of file: its opening rows, and batches of its columns
    layout, roles     the header, and which column has which role
    rows              a column for each role
    events, times     their values, with the doubts of `plausible` and without the rows of `outliers`
    read              the way in, and the sorted dataset
    later             the same for data that follows a recipe's own

`columns` declares the roles. `format` holds what the reader found, and parses one field with it.
"""
