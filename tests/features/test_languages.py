"""The choice of a text model by language, and a saved model's refusal of other languages."""

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.features.texts.catalog import E5_SMALL, MULTILINGUAL_MINILM
from tugofwar.features.texts.languages import languages_of

THINGS = {
    "es": (
        "Hola, todavía no he recibido {} y necesito que me ayuden.",
        "el paquete,la factura,el correo,la tarjeta,el dinero,mi pedido",
    ),
    "ja": ("{}がまだ届いていないので、確認してください。", "荷物,請求書,メール,カード,返金,注文"),
    "ru": ("Здравствуйте, я до сих пор не получил {}.", "посылку,счёт,письмо,карту,деньги,заказ"),
}


def sentences(language):
    frame, things = THINGS[language]
    return [frame.format(thing) + ending for thing in things.split(",") for ending in ("", "!")]


@pytest.mark.parametrize("language", THINGS)
def test_the_model_knows_the_texts_languages(language, tickets):
    def title(texts):
        return tow.Encoder().fit(texts).columns_[0]

    name = MULTILINGUAL_MINILM.name
    assert title(list(tickets.body)) == f"as text, by {E5_SMALL.name}, since it is in English"
    assert (
        title(sentences(language))
        == f"as text, by {name}, since it is in the language {language!r}"
    )
    mixed = title([*tickets.body, *sentences(language)])
    assert mixed.startswith(f"as text, by {name}, since it is in the languages")


def test_very_short_texts_show_their_language_together():
    words = [
        "hola",
        "gracias",
        "factura",
        "pedido",
        "tarjeta",
        "ayuda",
        "quiero",
        "cuenta",
        "dinero",
        "pago",
        "llegó",
        "dónde",
    ]
    assert languages_of([f"{a} {b}" for a in words for b in words])[0] == "es"
    assert languages_of(["1234", "", "5678"]) == []


@pytest.mark.parametrize("name", [None, "tfidf"])
@pytest.mark.filterwarnings("ignore:.*(empty|blank|no known)")
def test_a_saved_model_refuses_a_language_that_it_does_not_know(name, tickets, tmp_path):
    encoder = tow.Encoder(name)
    fitted = tow.AutoClassifier().fit(encoder.fit_transform(tickets.body), tickets.y)
    fitted.save(path := tmp_path / "model.tow", encoder=encoder)
    with pytest.raises(ValueError, match=r"column 'body'.*the language 'es'.*Fit a new model"):
        tow.load(path).predict(sentences("es"))
    table = tow.load(path).table([*tickets.body[:30], *sentences("es")])
    assert table.confidence[30:].max() < table.confidence[:30].median()


@pytest.mark.filterwarnings("ignore:12 of 102 rows are unreachable")
def test_a_multilingual_model_takes_languages_that_the_fit_did_not_have(tickets, tmp_path):
    encoder = tow.Encoder()
    features = encoder.fit_transform([*tickets.body, *sentences("ja")])
    fitted = tow.AutoClassifier().fit(features, [*tickets.y, *[""] * 12])
    fitted.save(path := tmp_path / "model.tow", encoder=encoder)
    asked = ["Mi contraseña está bloqueada.", "La factura es incorrecta."] * 6
    assert tow.load(path).predict(asked).tolist() == ["login", "billing"] * 6


def test_a_named_model_that_does_not_know_the_language_is_pointed_out():
    with pytest.warns(UserWarning, match="in the language 'ja', which .* does not know"):
        tow.Encoder(E5_SMALL.name).fit(sentences("ja"))


@pytest.mark.parametrize("name", ["sib-es", "sib-ja"])
def test_other_languages_are_labelled_as_well_as_english(name, data_folder):
    table = pd.read_csv(data_folder / f"suite/texts/{name}.csv")
    features, shares = tow.Encoder().fit_transform(table.text), []
    for seed in range(10):
        given = table.label.sample(60, random_state=seed)
        model = tow.AutoClassifier().fit(features, dict(given))
        shares.append((model.transduction_ == table.label).drop(given.index).mean())
    assert np.mean(shares) > 0.75
