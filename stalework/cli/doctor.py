"""`stalework doctor`."""

from pathlib import Path

import click

from stalework.cli.checks import Finding, check_all
from stalework.cli.connect import load_checkouts
from stalework.cli.output import print_text
from stalework.connect import machine

FAULTY = 1


@click.command("doctor")
@click.argument("path", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(path: Path) -> None:
    """Check each link from the agents in the repository at PATH to the server.

    It changes nothing, names the mend for each fault, and exits with 1 if there is one.
    """
    folder = machine.folder()
    checkouts = load_checkouts(folder)
    if checkout := machine.find(checkouts, path.resolve()):
        findings = list(check_all(folder, checkout))
    else:
        text = f"{path.resolve()} is not connected."
        findings = [Finding("fault", text, "Run `stalework connect` there.")]
        findings += [Finding("note", f"{each.root} is connected.") for each in checkouts]
    for finding in findings:
        print_text(f"{finding.level:<6}{finding.text}")
        if finding.mend:
            print_text(f"{'':<6}{finding.mend}")
    if any(finding.is_fault for finding in findings):
        raise click.exceptions.Exit(FAULTY)
