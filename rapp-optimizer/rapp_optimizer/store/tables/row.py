"""What every table has in common."""

from typing import Any, ClassVar

from sqlalchemy import JSON, Double, Text
from sqlalchemy.orm import DeclarativeBase, MappedAsDataclass

Document = dict[str, Any]
# SQLite would otherwise give a deleted row's id to the next one.
IDS_ARE_NEVER_REUSED = {"sqlite_autoincrement": True}


class Row(MappedAsDataclass, DeclarativeBase, kw_only=True):
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        Document: JSON(none_as_null=True),
        list[str]: JSON(none_as_null=True),
    }
