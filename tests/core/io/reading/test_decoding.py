import random

import pytest

from tests.support.reading import as_text, orders, read, values
from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.reading.options import ReadOptions
from webbamt.core.io.reading.profile import Profile

WORDS = {
    "cp1252": "Genève Málaga Tromsø Zürich Straße Besançon São Coruña città Århus crème Jyväskylä",
    "cp1250": "Łódź Białystok Częstochowa Toruń Rzeszów Elbląg Świdnica Żory",
    "cp1254": "Şırnak Iğdır Çankırı Gümüşhane Kırşehir Elazığ İzmir Ağrı",
    "cp1253": "Αθήνα Πάτρα Λάρισα Βόλος Χανιά Ρόδος Καβάλα",
    "cp1251": "Москва Тверь Казань Київ Львів Пловдив Омск",
    "cp932": "東京 さっぽろ 名古屋 福岡 ひろしま 横浜",
    "gb18030": "北京 上海 广州 深圳 成都 武汉",
    "big5hkscs": "台北 高雄 新竹 基隆 嘉義 花蓮",
    "cp949": "서울 부산 대구 인천 광주 대전",
}
OPEN = as_text(orders(towns=("giovedì", "martedì")))


@pytest.mark.parametrize("encoding", WORDS)
def test_code_pages_are_read_as_saved(encoding):
    text = as_text(orders(80, towns=WORDS[encoding].split()))
    reading = read(text.encode(encoding))
    assert values(reading) == values(read(text))
    assert f"Read the text as {encoding}, as in" in reading.profile.notes[0]
    reading.profile.check_ready()


@pytest.mark.parametrize(
    "cell",
    ["£", "£ zone", "€", "é", "café", "ñ", "año", "España", "Tromsø", "Größe in °C", "µg", "it’s", "m²", "½"],
)
def test_a_lone_western_letter_or_sign_stays_as_it_is(cell):
    for text in (as_text(orders(towns=(cell, "York"))), f"shop,Price ({cell})\nYork,1.5\nLeeds,2.5\n"):
        reading = read(text.encode("cp1252"))
        assert (values(reading), reading.profile.doubt) == (values(read(text)), None)


@pytest.mark.parametrize("money", ["£{}", "{} €", "¥{}"])
def test_western_money_stays_a_number(money):
    text = as_text([["price", "shop"], *([money.format(n * 1.25), "Québec"] for n in range(30))])
    assert values(read(text.encode("cp1252")))["price"] == [n * 1.25 for n in range(30)]


def test_the_right_reading_of_a_few_words_is_in_force_or_on_offer():
    draw = random.Random(1)
    for _ in range(60):
        encoding = draw.choice(list(WORDS))
        data = as_text(orders(9, towns=draw.sample(WORDS[encoding].split(), 3))).encode(encoding)
        profile = read(data).profile
        assert profile.settings.encoding == profile.encodings[0].encoding
        assert data.decode(encoding) in [data.decode(choice.encoding) for choice in profile.encodings]
        assert len({choice.example for choice in profile.encodings}) == len(profile.encodings)


def test_a_letter_far_down_the_file_counts():
    text = "town,n\n" + "Kraków,1\n" * 3000 + "".join(f"{word},2\n" for word in WORDS["cp1250"].split())
    assert read(text.encode("cp1250")).profile.settings.encoding == "cp1250"


def test_an_accent_may_be_the_last_byte():
    assert values(read("n,drink\n1.5,tea\n2.5,café".encode("cp1252")))["drink"] == ["tea", "café"]


def test_an_open_reading_must_be_chosen():
    data = OPEN.encode("cp1252")
    profile, table = read(data)
    assert [choice.encoding for choice in profile.encodings[:2]] == ["cp1252", "cp1250"]
    assert profile.notes[0] == profile.doubt
    for refused in (profile.check_ready, lambda: read_against(data, table.schema)):
        with pytest.raises(InputError, match=r"`cp1252` for '\w+dì' or `cp1250` for '\w+dě'"):
            refused()
    chosen = read(data, encoding="cp1250")
    chosen.profile.check_ready()
    assert set(values(chosen)["town"]) == {"giovedě", "martedě"}
    assert not read_against(data, table.schema, ReadOptions(encoding="cp1252")).flags


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode_needs_no_choice(encoding):
    text = "город,n\nТверь,1.5\n東京,2.5\n"
    reading = read(text.encode(encoding))
    assert (values(reading), reading.profile.encodings) == (values(read(text)), ())


def test_a_profile_stored_without_encodings_opens():
    stored = read(OPEN).profile.model_dump_json(exclude={"encodings", "doubt"})
    Profile.model_validate_json(stored).check_ready()
