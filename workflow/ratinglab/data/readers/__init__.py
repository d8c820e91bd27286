"""From a user's file to a `Dataset`.

`containers` opens it, one module for each format cuts it into chunks, `rows` parses their fields, and
`assemble` sorts and checks the whole. `read` is the way in.
"""
