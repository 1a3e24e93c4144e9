import sqlparse

SCRIPT = """
CREATE TRIGGER grade AFTER INSERT ON marks
BEGIN
    UPDATE marks SET passed = CASE WHEN points > 50 THEN 1 ELSE 0 END;
    UPDATE marks SET top = CASE WHEN points > 90 THEN 1 ELSE 0 END;
END;
SELECT 1;
"""


def test_a_trigger_with_two_cases_is_one_statement():
    assert len(sqlparse.split(SCRIPT)) == 2
