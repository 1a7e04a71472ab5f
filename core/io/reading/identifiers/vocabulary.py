"""What the words of a column's name say about people, in the main languages of business."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

from webbamt.core.base.wording import folded
from webbamt.core.data.schema import Identifier

Sense: TypeAlias = Identifier | Literal["label", "person", "case", "record", "serial", "thing", "quantity"]

# A tilde lets more letters follow or come before, as in compounds and in scripts without spaces. A hyphen
# stands for a gap between words, which may also be missing.
_WORDS: dict[Sense, str] = {
    "first_name": """first-name given-name~ fore-name~ christian-name middle-name fname vorname~ prenom~
        primer-nombre nombre-de-pila primeiro-nome voornaam fornamn fornavn etunimi imie jmeno keresztnev
        prenume имя імя ім-я отчество 名 이름""",
    "last_name": """last-name sur-name~ family-name maiden-name lname nachname~ familienname zuname
        geburtsname nom-de-famille apellido~ cognome sobrenome apelido achternaam efternamn etternavn
        efternavn sukunimi nazwisko prijmeni priezvisko vezeteknev soyad~ επωνυμο фамилия прізвище 姓""",
    "email": "e-mail~ mail courriel correo",
    "phone": """phone~ ~phone tel telephon~ ~telefo~ tlf tfno fax mobil mobile mobilnummer cell cellular
        celular cellulare movil portable handy~ rufnummer puhelin~ msisdn gsm whats-app τηλεφωνο тел телефон~
        ~电话~ ~電話~ ~手机~ ~携帯~ ~전화~ هاتف טלפון""",
    "card": """card card-no card-num~ credit-card cc ccn pan kreditkarte~ karte karten-n~ carte tarjeta carta
        cartao kaart karta karty карта карты ~卡号 ~カード番号""",
    "account": "iban account acct konto konto-n~ compte cuenta conto conta rekening~ счет счета ~账号 ~口座~",
    "national_number": """ssn sin nino nhs tin itin nin social-security national-id national-insurance tax-id
        tax-number passport licence license aadhaar aadhar dni nie nif cpf curp rut cedula pasaporte passeport
        nir secu securite-sociale codice-fiscale bsn pesel ahv personnummer cpr fodselsnummer henkilotunnus
        hetu rodne-cislo cnp tckn kimlik oib egn ~versicherungsn~ ~versichertenn~ steuer-id steuernummer
        ~ausweis~ reisepass снилс инн паспорт~ ~身份证~ ~マイナンバー~ ~주민~""",
    "address": """address addr street-address adresse anschrift direccion domicilio indirizzo endereco adres
        adress osoite адрес ~地址 ~住所 ~주소""",
    "key": """id kunden-id kunden-nr kunden-nummer patienten-id patienten-nr patienten-nummer mitglieds-nr
        mitglieds-nummer uuid guid key mrn uid personalnummer personalnr identifier identifiant identificador
        identificativo kennung user-name screen-name login-name customer-code client-code patient-code
        employee-code member-code hhid pid pidp pat-id pat-no pat-nr pt-id pt-no ppt-id usubjid
        caseid respid идентификатор ид ~编号""",
    "name": """full-name kunden-name patienten-name nom-complet nombre-completo nome-completo nominativo
        ονοματεπωνυμο фио піб ~姓名 ~氏名 ~성명""",
    "label": """name names nom nombre nombres nome naam namn navn nimi nazwa nev nume isim ad adi ονομα ~名前
        ~名字 الاسم اسم שם""",
    "person": """person patient customer cust client user member employee emp staff student pupil participant
        respondent passenger donor voter applicant candidate borrower policy-holder card-holder holder insured
        claimant subscriber guest visitor tenant resident doctor physician surgeon nurse clinician therapist
        teacher instructor professor tutor author manager supervisor owner agent rep sales-rep sales-person
        salesman seller buyer cashier driver player coach operator technician officer assignee assigned-to
        created-by updated-by approved-by sold-by reviewer interviewer rater judge lawyer contact spouse
        father mother guardian sender recipient director kunde mitarbeiter benutzer nutzer teilnehmer mitglied
        schuler arzt lehrer verkaufer berater ~bearbeiter ansprechpartner fahrer utilisateur employe salarie
        eleve etudiant medecin vendeur responsable cliente paciente usuario empleado alumno estudiante medico
        vendedor persona paziente utente dipendente studente funcionario aluno klant medewerker gebruiker kund
        klient pacjent pacjenta klienta pracownik lekarz musteri hasta клиент клиента пациент пациента
        сотрудник сотрудника пользователь врач менеджер студент 客户 顧客 患者 用户 员工 社員 担当者 고객
        환자""",
    # Numbered, they are people. Named, they may be taught at school.
    "case": "subject subj individual indiv pat",
    "record": "order invoice transaction ticket session",
    "serial": "no nr num number nummer numero nro ref reference номер 番号 번호",
    "thing": """city town hometown village county country nation state province region district borough place
        location area neighborhood neighbourhood municipality suburb street station airport port origin dest
        destination site school college university hospital clinic ward store shop branch company firm
        employer supplier vendor manufacturer maker make brand model product prod item sku isbn ean upc gtin
        barcode article species breed variety genus plant crop drug medication diagnosis disease icd procedure
        treatment job occupation title role position department dept team club league category type class
        group segment status level grade color colour language nationality race ethnicity religion sex gender
        storm hurricane river lake island course plan method channel currency event file zip zipcode postcode
        postal plz cep pincode fips tract geoid stadt ort wohnort standort land bundesland ~kreis ~produkt
        artikel marke firma beruf abteilung diagnose ville commune pays departement produit marque espece
        metier ciudad municipio provincia pais producto marca especie empresa citta comune paese prodotto
        cidade produto stad plaats woonplaats gemeente miasto kraj sehir город страна регион область товар
        компания диагноз должность ~城市 ~国家 ~产品 ~商品~ ~都道府県 ~도시""",
    "quantity": """year quarter period month week day weekday date time timestamp ts epoch unix created
        updated when start end last-seen ms amount total sum price cost fee revenue sales income salary wage
        profit budget gross exports imports equity worth liabilities deposits funding earnings expenses
        expenditure balance limit debt loan payment spend value assets turnover volume cap gdp gnp pop
        population count size bytes views age score rate share ~betrag ~umsatz einwohner~ bevolkerung ~preis
        ~zeit ~datum montant prix importe monto precio ingresos poblacion fecha importo popolazione valor
        populacao bedrag сумма выручка население дата время ~金额 ~金額 ~人口""",
}
_GLUED = ("id", "name", "no", "nr", "num", "number", "nummer")


def _table() -> tuple[dict[str, Sense], list[tuple[str, bool, bool, Sense]]]:
    """The whole words, and the parts with whether more may come before and after them."""
    entries = [
        (folded(word).replace("-", ""), sense) for sense, text in _WORDS.items() for word in text.split()
    ]
    parts = [
        (word.strip("~"), word[0] == "~", word[-1] == "~", sense) for word, sense in entries if "~" in word
    ]
    return {word.strip("~"): sense for word, sense in entries}, parts


_WHOLE, _PARTS = _table()
_PHRASES = {
    folded(word).strip("~").replace("-", "") for word in " ".join(_WORDS.values()).split() if "-" in word
}


def words_of(name: str) -> list[str]:
    """Those of a column's name, folded."""
    return re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no "))))


@lru_cache(4096)
def senses(name: str) -> tuple[Sense | None, ...]:
    """That of each word or phrase in a column's name, in order."""
    words = words_of(name)
    found: list[Sense | None] = []
    start = 0
    while start < len(words):
        length = next((n for n in (3, 2) if "".join(words[start : start + n]) in _PHRASES), 1)
        found += _word_senses("".join(words[start : start + length]))
        start += length
    return tuple(found) or (None,)


def _word_senses(word: str) -> list[Sense | None]:
    if word in _WHOLE:
        return [_WHOLE[word]]
    for ending in _GLUED:
        if word.endswith(ending) and (stem := word.removesuffix(ending)) in _WHOLE:
            return [_WHOLE[stem], _WHOLE[ending]]
    for part, before, after, sense in _PARTS:
        if part in word and (before or word.startswith(part)) and (after or word.endswith(part)):
            return [sense]
    return [None]
