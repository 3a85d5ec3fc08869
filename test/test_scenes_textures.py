import cv2
import numpy as np
import pytest

from articulation_perception.errors import InputError
from articulation_perception.scenes.materials import Texture
from articulation_perception.scenes.textures import PROCEDURES, SIDE_PX, TextureLibrary


@pytest.mark.parametrize("kind", PROCEDURES)
def test_procedural_textures_vary_by_number_alone(kind):
    first, again, other = (TextureLibrary(None).image(Texture(kind, n)) for n in (5, 5, 50))
    assert first.shape == (SIDE_PX, SIDE_PX, 3) and first.dtype == np.uint8
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["wood/oak.png", "misc/dark_wood_01.png"])
def test_a_file_serves_the_kind_that_its_path_names(tmp_path, name):
    (tmp_path / name).parent.mkdir()
    cv2.imwrite(str(tmp_path / name), np.full((20, 30, 3), (0, 0, 255), np.uint8))
    library = TextureLibrary(tmp_path)
    assert (library.image(Texture("wood", 1)) == (255, 0, 0)).all()
    assert not (library.image(Texture("tile", 1)) == (255, 0, 0)).all()


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "wood.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"wood\.jpg"):
        TextureLibrary(tmp_path).image(Texture("wood", 1))
