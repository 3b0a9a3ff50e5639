import datetime
import enum
from dataclasses import dataclass
from pathlib import Path

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    SecretStr,
    model_validator,
)

from scarc.integrations.validated import as_json, validated


class Mode(enum.Enum):
    WRITE = "w"


@dataclass
class Place:
    path: Path
    mode: Mode = Mode.WRITE


class Job(BaseModel):
    model_config = ConfigDict(extra="allow")
    target: str = Field(validation_alias=AliasChoices("to", "dest"))
    hidden: bool = Field(True, exclude=True)
    password: SecretStr
    day: datetime.date
    places: RootModel[tuple[Place, ...]]

    @model_validator(mode="before")
    @classmethod
    def drop_legacy(cls, data):
        data.pop("legacy", None)
        return data


def test_a_rule_sees_all_that_the_tool_gets():
    sent = {
        "dest": "x",
        "password": "p",
        "day": "2030-01-02",
        "places": [{"path": "a//b"}],
        "more": 1,
        "legacy": 1,
    }
    assert as_json(validated(sent, [None, Job])) == {
        "to": "x",
        "hidden": True,
        "password": "p",
        "day": "2030-01-02",
        "places": [{"path": "a/b", "mode": "w"}],
        "more": 1,
    }
    assert "legacy" in sent


def test_arguments_that_no_model_accepts():
    assert validated({}, [Job]) is None
