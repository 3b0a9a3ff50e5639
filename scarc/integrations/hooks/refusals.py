"""A person's "no" at the host's own prompt, of which most hosts tell only their transcript."""

from pathlib import Path

from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import files_of_record
from scarc.lessons.record import calls_in
from scarc.traces.read import read_traces


def record_refusals(transcript: str, session: str, options: Options) -> None:
    """Adds those that the record lacks: a session that is resumed ends more than once."""
    refused = [call for call in read_traces([transcript]) if call.by]
    known = set()
    for file in files_of_record(options.record_path) if refused else ():
        with Path(file).open("rb") as lines:
            known |= {
                call.id for call in calls_in(one for one in lines if b'"by"' in one) if call.by
            }
    for call in refused:
        if call.id not in known:
            options.append(call._replace(run=session))
