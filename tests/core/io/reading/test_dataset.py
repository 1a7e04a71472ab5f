import io
import subprocess
import sys

import numpy as np

from tests.support.reading import as_text, orders, read, values
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.profile import Profile
from webbamt.core.io.reading.stored import load_table, save_table

MESSY = "Report\n\nid;sex;mass;seen\n1;f;3.750,5;31/01/2024\n2;m;NA;01/02/2024\n3;F;900;\n4;;12;02/02/2024\n"


def test_the_profile():
    profile, _ = read(MESSY)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile
    assert (profile.rows, profile.settings.separator, profile.settings.header_row) == (4, ";", 3)
    assert profile.preview[1] == ("2", "m", "NA", "01/02/2024")
    assert [(column.kind, column.min, column.max, column.missing) for column in profile.columns] == [
        ("ignored", None, None, 0),
        ("categorical", None, None, 1),
        ("numeric", 12, 3750.5, 1),
        ("datetime", "2024-01-31", "2024-02-02", 1),
    ]
    assert profile.columns[1].histogram.counts == (2, 1)
    assert "mass: Numbers have a decimal comma, as in 1.234,5." in profile.notes


def test_the_settings_in_force_give_the_same_table():
    profile, table = read(MESSY)
    settings = profile.settings.model_copy(update={"columns": {c.name: c.settings for c in profile.columns}})
    again = read_table(MESSY.encode(), settings).table
    assert again.schema == table.schema
    np.testing.assert_array_equal(again.cells, table.cells)


def test_a_file_of_several_blocks_reads_as_its_parts_do():
    header, *rows = orders(500)
    once = values(read(as_text([header, *rows])))
    assert values(read(as_text([header, *rows * 110]))) == {name: cells * 110 for name, cells in once.items()}


def test_a_stored_table_is_unchanged():
    table, file = read(MESSY).table, io.BytesIO()
    save_table(table, file)
    loaded = load_table(file.getvalue())
    assert loaded.schema == table.schema
    np.testing.assert_array_equal(loaded.cells, table.cells)


def test_the_models_load_no_numerical_library_and_reading_loads_no_pandas(request):
    script = f"""
import io, sys, webbamt.core.io.reading.profile, webbamt.core.data.values
assert not {{"numpy", "pyarrow"}} & set(sys.modules)
from webbamt.core.io.reading import dataset, matching, stored
from webbamt.core.io.writing import stream, to_arrow
table = dataset.read_table({MESSY.encode()!r}).table
stored.save_table(table, io.BytesIO())
matching.read_against(b"".join(stream([to_arrow(table.schema, table.cells)], "csv")), table.schema)
assert "pandas" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=request.config.rootpath, capture_output=True)
    assert done.returncode == 0, done.stderr
