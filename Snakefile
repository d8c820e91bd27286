"""What should count as a like? workflow/rules/ has the method, and config/README.md the settings."""


include: "workflow/Snakefile"


if not session.is_module:
    workflow.default_target = "all"
