"""The models by name. A model's module is imported when it is first used."""

from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

from threadtopics.errors import SettingError

if TYPE_CHECKING:
    from threadtopics.models.contract import TopicModel

DEFAULT_MODEL = "leadbp"
# Each class is in the module of its key.
MODELS = {
    "leadbp": "LeadBP",
    "leadlda": "LeadLDA",
    "treelda": "TreeLDA",
    "structlda": "StructLDA",
    "btm": "BTM",
    "satm": "SATM",
    "gmtm": "GMTM",
    "lda": "LDA",
}


def make_model(name: str, **settings: Any) -> "TopicModel":
    """An unfitted model with checked settings."""
    if name not in MODELS:
        raise SettingError(f"There is no model '{name}'; choose from {', '.join(MODELS)}.")
    model_class = getattr(import_module(f"threadtopics.models.{name}"), MODELS[name])
    known = [setting.name for setting in fields(model_class)]
    if unknown := sorted(set(settings) - set(known)):
        raise SettingError(f"{name} has no setting '{unknown[0]}'; it has {', '.join(known)}.")
    model: TopicModel = model_class(**settings)
    model.check_settings()
    return model
