from tests.support.statements import covering, hazards, shape


def test_a_statement_has_one_shape_for_any_number_of_rows():
    assert shape("INSERT INTO a VALUES (%s, %s), (%s, %s)") == shape("INSERT INTO a VALUES (%s)")
    assert shape("SELECT a LIMIT 21") == shape("SELECT a LIMIT 1") != shape("SELECT b LIMIT 1")
    assert shape('SELECT "t"."a", "t"."b" FROM "t"') == shape('SELECT "t"."c" AS "c" FROM "t"')


def test_only_awkward_values_are_hazards():
    assert [*hazards(["short", 7, None])] == []
    assert len({*hazards(["a" * 70, "a" * 300, "\0", 2**20, 2**40])}) == 5


def test_a_test_is_left_out_only_when_others_make_all_its_statements():
    records = {"long": (100, [1, 2]), "a": (5, [1]), "b": (5, [2]), "alone": (900, [2, 3])}
    assert covering(records) == {"a", "b", "alone"}
