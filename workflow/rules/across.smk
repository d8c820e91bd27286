"""One study on several datasets."""

if ("across",) in plan.jobs:

    rule across:
        """Tables of datasets by rules, ranks and tests across datasets, and their figures."""
        input:
            files=wiring.of("across", "inputs"),
            clock=wiring.clock("across", ancient),
        output:
            plan.jobs[("across",)].outputs,
        log:
            result("logs/across.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step="across",
            job=wiring.of("across", "argument"),
        message:
            "Set the datasets side by side"
        shell:
            STEP
