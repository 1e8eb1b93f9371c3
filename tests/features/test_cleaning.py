"""HTML and boilerplate, which must not decide which texts are neighbours."""

import textwrap

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.features.texts.boilerplate import shingles
from tugofwar.features.texts.cleaning import Cleaning, html_as_text

FOOTERS = [
    "This message is confidential, and intended only for the person to whom it is addressed.",
    "Please consider the environment before you print this. We accept no liability for viruses.",
    "Nothing in this email is financial advice. We accept no liability for viruses, or for loss.",
    "このメールには機密情報が含まれています。誤って受信した場合は、送信者に連絡して削除してください。",
]
TOPICS = [
    "invoice payment refund bill charge price fee receipt the my is",
    "parcel courier shipment late lost box address tracking the my is",
    "password login account locked reset username code access the my is",
]
WRAPPERS = {
    "a footer": lambda text, k: f"{text} {FOOTERS[k % 4]}",
    "a wrapped footer": lambda text, k: f"{text}\n--\n{textwrap.fill(FOOTERS[k % 4], 30 + k % 9)}",
    "a dated footer": lambda text, k: f"{text}\nSent at 9:{k % 60}. {FOOTERS[k % 4]} ({k})",
    "an opening": lambda text, k: f"{' '.join(FOOTERS * 9)} {text}",
    "short lines": lambda text, k: (
        f"Hello team,\n{text}\nSent from my {['iPhone', 'tablet'][k % 2]}"
    ),
    "HTML": lambda text, k: f'<html><style>p {{}}</style><p class="c{k % 4}">{text}</p></html>',
    "both": lambda text, k: f"<div>{text}<br><small>{FOOTERS[k % 4]}</small></div>",
}


@pytest.fixture(scope="module")
def bare():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(TOPICS[k % 3].split(), 12)) for k in range(150)]


def cleaned(texts):
    frame = pd.DataFrame({"text": texts})
    cleaning, fitted = Cleaning.fit(frame, ["text"])
    assert cleaning.texts(frame[:3], ["text"]) == fitted[:3]
    return fitted


@pytest.mark.parametrize("kind", WRAPPERS)
def test_only_the_bare_text_is_left(kind, bare):
    assert cleaned([WRAPPERS[kind](text, k) for k, text in enumerate(bare)]) == bare


@pytest.mark.parametrize("name", [None, "tfidf"])
def test_texts_with_footers_are_labelled_as_the_bare_ones(name, bare):
    encoder, truth = tow.Encoder(name), np.arange(150) % 3
    features = encoder.fit_transform([WRAPPERS["both"](text, k) for k, text in enumerate(bare)])
    model = tow.AutoClassifier().fit(features, dict(enumerate(truth[:6])))
    assert np.mean(model.transduction_ == truth) > 0.97
    assert "without its shared passages" in encoder.columns_[0]


def test_a_footer_after_common_sentences_is_found(tickets):
    bare = [f"{text} Could somebody please look into it today?" for text in tickets.body]
    left = cleaned([WRAPPERS["a footer"](text, k) for k, text in enumerate(bare)])
    assert not any("liability" in text or "機密" in text for text in left)
    assert all(text.startswith(body[:-1]) for text, body in zip(left, tickets.body, strict=True))


def test_messages_that_differ_only_in_a_name_keep_their_words():
    names = [f"{a}{b}ria Lopez" for a in "BCDFGHJKLM" for b in "aeiou"]
    texts = [f"Dear {name}: {footer}" for name in names for footer in FOOTERS]
    assert cleaned(texts) == texts


def test_a_subject_that_many_rows_share_is_kept(bare):
    frame = pd.DataFrame({"subject": FOOTERS[:3] * 50, "body": bare})
    assert Cleaning.fit(frame, list(frame))[1] == list(frame.subject + "\n" + frame.body)


def test_equal_runs_and_only_those_have_equal_hashes():
    text = "".join(np.random.default_rng(0).choice(list("ab"), 60)) * 2
    runs = [text[start : start + 40] for start in range(81)]
    assert (
        pd.factorize(shingles(text).hashes)[0].tolist() == pd.factorize(np.array(runs))[0].tolist()
    )


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>un<b>believ</b>able</p><p>Tom &amp; Jo</p>", "unbelievable\nTom & Jo"),
        ("Why is my <script> not run in a <div>?", "Why is my <script> not run in a <div>?"),
        ("Hi<br>if a<b then no", "Hi\nif a<b then no"),
        ('<div style="display:none">a<p hidden>b</p></div>c', "c"),
        ("one<br>two<script>alert(1)</script><!-- note -->", "one\ntwo"),
        ("<table><tr><td>a<td>b</table>", "a\nb"),
        ("fish &amp; chips, it&#39;s ?a=1&copy=2", "fish & chips, it's ?a=1&copy=2"),
        ("if a<b and c>d, write to <me@example.org>", "if a<b and c>d, write to <me@example.org>"),
    ],
)
def test_html_becomes_what_a_browser_shows(page, text):
    assert html_as_text(page) == text


def test_the_answers_of_a_form_and_a_rare_stock_sentence_are_kept(bare):
    forms = [f"Product: {TOPICS[k % 3][:14]}\nComment: {text}" for k, text in enumerate(bare)]
    assert cleaned(forms) == forms
    stock = "I would like to cancel my subscription as soon as possible."
    texts = [f"{stock} {text}" if k < 9 else text for k, text in enumerate(bare)]
    assert cleaned(texts) == texts


def test_numbers_that_mean_something_are_kept(bare):
    codes = [f"Request finished with status {400 + k % 24}" for k in range(200)]
    years = [f"Upgrade to Windows {year} failed" for year in (2012, 2016, 2019)]
    for texts in codes, codes + bare, years + bare, [f"Rated {k} stars" for k in range(10)]:
        assert cleaned(texts) == texts
