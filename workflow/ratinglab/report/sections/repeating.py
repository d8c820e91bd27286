"""What a run was made from, and how to make it again."""

import yaml

from ratinglab.report.answer.usage import folder_in_words
from ratinglab.report.blocks import Block, Code, Collapsed, Command, Download, Facts, Listing, Paragraph, Section, Text
from ratinglab.report.run_results import RunResults


def repeating_section(run: RunResults) -> Section:
    manifest = run.manifest
    config = yaml.safe_dump(run.config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    own_repeats = [f"{data.entry['repeats']} for {data.title}" for data in run.datasets if data.entry.get("repeats")]
    facts: list[tuple[Text, Text]] = [
        ("Seed", str(run.config["seed"])),
        ("Repeats", "; ".join([str(run.config["repeats"]), *own_repeats])),
        *((name, Code(", ".join(checksums))) for name, checksums in manifest["checksums"].items()),
        ("Code", [f"ratinglab {manifest['code']['version']}, digest ", Code(manifest["code"]["digest"])]),
        ("Packages", ", ".join(f"{name} {version}" for name, version in manifest["packages"].items())),
    ]
    blocks: list[Block] = [
        Paragraph(
            ["Save ", Download("repeat.yaml", config), f" in {folder_in_words(run.config['results'])}. Then run there:"]
        ),
        Command(["ratinglab", "run", "--configfile", "repeat.yaml"]),
        Paragraph(
            [
                "Beside this report, ",
                Code("tables/"),
                " holds the main tables as CSV, Markdown and LaTeX, and each dataset's ",
                Code("figures/"),
                " holds PNG and PDF.",
            ]
        ),
        Collapsed("Seed, checksums, versions and the config", [Facts(facts), Listing("The config", config)]),
    ]
    return Section("repeating", "Repeating this run", blocks)
