"""`params.yaml`, checked as a whole before any stage starts its work."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ricecount.datasets.augment import Augmentation
from ricecount.datasets.crop import Cropping
from ricecount.datasets.split import Shares
from ricecount.errors import SettingError, explain
from ricecount.networks.options import options_of
from ricecount.settings import Settings
from ricecount.training.recipe import Recipe


class Model(Settings):
    network: str
    options: dict[str, Any] = Field({}, description="The network's own switches")
    start: str | None = Field(None, description="A model of the same network to go on from, by name or folder")
    train: dict[str, Any] = Field({}, description="What this model changes in the common `train` section")
    augment: dict[str, Any] = Field({}, description="The same for `augment`; only the trainer's effects can differ")


class ProductionModel(Model):
    fewest_panicles: NonNegativeInt = Field(0, description="With fewer in the training photos, it is not trained")


class Packaging(Settings):
    device: Literal["cpu", "cuda"] = "cpu"


class Params(Settings):
    split: Shares
    crop: Cropping
    augment: Augmentation
    train: dict[str, Any]
    models: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")], ProductionModel] = Field(min_length=1)
    package: Packaging

    def recipe(self, name: str) -> Recipe:
        given = self.train | self.models[name].train
        has_nothing_to_adapt = given.get("preset") == "adapt" and not self.models[name].start
        return Recipe.model_validate(given | {"preset": "quick"} if has_nothing_to_adapt else given)

    def augmentation(self, name: str) -> Augmentation:
        return Augmentation.model_validate(self.augment.model_dump(exclude_unset=True) | self.models[name].augment)


def read_settings[Kind: Settings](path: Path, kind: type[Kind]) -> Kind:
    try:
        return kind.model_validate(YAML(typ="safe").load(path))  # DVC's parser, so both read the same values
    except ValidationError as error:
        raise SettingError(f"{path.name}: {explain(error)}") from None
    except (OSError, YAMLError) as error:
        raise SettingError(f"{path.name}: {error}") from None


def read_params(path: Path) -> Params:
    params = read_settings(path, Params)
    for name, model in params.models.items():
        try:
            options_of(model.network, model.options)
            params.recipe(name)
        except ValidationError as error:
            raise SettingError(f"{path.name}: train or models.{name}.train: {explain(error)}") from None
        except SettingError as error:
            raise SettingError(f"{path.name}: {error}") from None
    return params
