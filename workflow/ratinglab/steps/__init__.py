"""A function for each rule of the workflow. Its parameters are the options of that rule's command."""
