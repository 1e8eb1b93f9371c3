"""``Session.prove``."""

import json

import numpy as np
import pytest

import tugofwar as tow
from tugofwar.storage.sessions import Step

N = 1500
RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(3, size=N)
TRUTH = np.array(["a", "b", "c"], object)[CODES]
X = RANDOM.normal(np.c_[CODES == 1, CODES == 2] * 3.4)


@pytest.fixture
def session(tmp_path):
    session = tow.Session.create(tmp_path / "work.tow", X)
    session.prove(0.95)
    return session


def answer(session, n=25):
    session.label({row: TRUTH[row] for row in session.suggest(n)})


def finish(session):
    while not session.proven:
        answer(session)
    return session


def until_drawing(session):
    while not session.audit()._record.state.pending().size:
        rows = session.suggest(25)
        if not session.audit()._record.state.pending().size:
            session.label({row: TRUTH[row] for row in rows})
    return session


def rename(session, old, new):
    rows = np.flatnonzero((session.table().label == old) & (session.table().status == "given"))
    step = Step(
        f"{old} to {new}", "rename", [(row, new) for row in rows.tolist()], json.dumps([old, new])
    )
    session._work.file.write([step])
    session._step_keys.add(step.key)


def test_it_proves_from_no_labels_and_delivers_those_labels(session):
    table, audit = finish(session).table(), session.audit()
    assert table.label.tolist() == audit.labels.tolist()
    assert np.mean(table.label == TRUTH) >= 0.94
    assert audit.n_answers == np.sum(table.status == "given") < 0.4 * N
    assert (session.suggest(), audit.proven) == ([], True)

    reopened, row = tow.Session(session._work.file.path), table.confidence.idxmin()
    assert reopened.proven
    reopened.label({row: "new"})
    assert np.flatnonzero(reopened.table().label != table.label).tolist() == [row]
    assert reopened.proven


def test_reopening_and_undo_go_on_with_the_same_draws(session):
    rows = until_drawing(session).suggest(5)
    assert tow.Session(session._work.file.path).suggest(5) == rows
    session.label(dict.fromkeys(rows, "c"))
    session.undo()
    session.prove(None)
    assert session._work.guesses(session._work.answers(), None).is_drawn[rows].all()
    session.prove(0.95)
    assert session.suggest(5) == rows


def test_a_later_change_keeps_the_proof_only_if_it_is_still_true(session):
    table = finish(session).table()
    session.label(dict.fromkeys(np.flatnonzero(table.status == "given").tolist()))
    assert not session.proven
    session.undo()
    assert session.proven
    session.prove(0.99)
    assert not session.proven
    state = finish(session).audit()._record.state
    assert sum(sample.alpha for sample in state.samples) + sum(state.void_alphas) <= 0.05


def test_a_renaming_keeps_the_proof_and_a_merge_needs_new_draws(session):
    before = finish(session).table().label
    rename(session, "a", "z")
    assert session.proven
    assert session.table().label.tolist() == before.replace("a", "z").tolist()
    rename(session, "b", "z")
    assert not session.proven
    assert set(session.table().label) == {"z", "c"}
    session.undo()
    assert session.proven


def test_alpha_stays_once_rows_are_drawn(session):
    with pytest.raises(ValueError, match="rows have been drawn with"):
        until_drawing(session).prove(0.95, alpha=0.2)


def test_labels_that_were_frozen_too_early_are_thawed(tmp_path, monkeypatch):
    """A third of one clean cluster is a class of its own, which the first labels miss.

    The draws follow from the last bits of the confidences, and so differ between processors. One
    scout may miss the errors by chance, so several proofs are compared with some that never thaw.
    """

    def proofs(folder):
        folder.mkdir()
        for seed in range(6):
            X = np.random.default_rng(seed).random((N, 2)) + 5 * (CODES[:, None] > 0)
            truth = np.where(CODES == 0, "a", np.where(X[:, 0] < 5.4, "c", "b"))
            session = tow.Session.create(folder / f"{seed}.tow", X)
            session.label({row: truth[row] for row in np.flatnonzero(truth != "c")[:300].tolist()})
            session.prove(0.9)
            while not session.proven:
                session.label({row: truth[row] for row in session.suggest(20)})
            yield bool(session.audit()._record.state.void_alphas), session.audit().n_answers - 300

    thawed, n_answers = zip(*proofs(tmp_path / "usual"), strict=True)
    monkeypatch.setattr("tugofwar.session.teaching.MAX_FREEZES", 1)
    never, n_without = zip(*proofs(tmp_path / "never"), strict=True)
    assert (sum(thawed) > 3, any(never)) == (True, False)
    assert np.median(n_answers) < 0.6 * np.median(n_without)


def test_skips_that_block_the_proof_are_named(session):
    session.skip(range(76))
    with pytest.warns(UserWarning, match="skipped rows block the proof"):
        assert session.suggest() == []
    assert not session.proven


def test_a_bad_target_changes_nothing(session):
    with pytest.raises(ValueError, match="a share above 0"):
        session.prove(95)
    assert session.audit()._record.state.accuracy == 0.95


def test_two_objects_on_one_file_share_one_sample(session):
    other = tow.Session(session._work.file.path)
    until_drawing(session)
    assert other.suggest(10) == session.suggest(10)
    assert len(other.audit()._record.state.samples) == 1
