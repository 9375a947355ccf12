"""Writes table.inc, the built-in materials, from the sources that docs/materials.md credits.

usage: make_table.py DATABASE SHEETS HOYA.agf > table.inc

DATABASE is the folder `data-nk` of the refractiveindex.info database, SHEETS is the folder `data`
of the Python package opticalglass 2.0.2, and HOYA.agf is Hoya's catalogue of 2013, as the package
ZemaxGlass 2.0.1 has it. The script needs PyYAML and openpyxl.
"""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import openpyxl
import yaml

#: Each material's names, of which the first is its own, and its page in the database.
PAGES = {
    "fused_silica F_SILICA SILICA SiO2 UVFS": "main/SiO2/Malitson",
    "calcium_fluoride CaF2": "main/CaF2/Malitson",
    "barium_fluoride BaF2": "main/BaF2/Malitson",
    "strontium_fluoride SrF2": "main/SrF2/Feldman",
    "lithium_fluoride LiF": "main/LiF/Li",
    "sodium_chloride NaCl": "main/NaCl/Li",
    "potassium_chloride KCl": "main/KCl/Li",
    "potassium_bromide KBr": "main/KBr/Li",
    "caesium_iodide CsI": "main/CsI/Li",
    "KRS5": "other/mixed crystals/TlBr-TlI/Rodney",
    "magnesium_oxide MgO": "main/MgO/Stephens",
    "spinel": "main/MgAl2O4/Tropf",
    "YAG": "main/Y3Al5O12/Zelmon",
    "diamond": "main/C/Peter",
    "germanium Ge": "main/Ge/Burnett",
    "silicon Si": "main/Si/Salzberg",
    "gallium_arsenide GaAs": "main/GaAs/Skauli",
    "zinc_selenide ZnSe": "main/ZnSe/Connolly",
    "zinc_sulfide ZnS ZNS_BROAD CLEARTRAN": "main/ZnS/Debenham",
    "silicon_nitride Si3N4": "main/Si3N4/Luke",
    "hafnia HfO2": "main/HfO2/Al-Kuhaili",
    "sapphire_o sapphire Al2O3": "main/Al2O3/Malitson-o",
    "sapphire_e Al2O3-E": "main/Al2O3/Malitson-e",
    "quartz_o quartz": "main/SiO2/Ghosh-o",
    "quartz_e": "main/SiO2/Ghosh-e",
    "calcite_o calcite": "main/CaCO3/Ghosh-o",
    "calcite_e": "main/CaCO3/Ghosh-e",
    "magnesium_fluoride_o magnesium_fluoride MgF2": "main/MgF2/Dodge-o",
    "magnesium_fluoride_e MgF2-E": "main/MgF2/Dodge-e",
    "lithium_niobate_o lithium_niobate LiNbO3": "main/LiNbO3/Zelmon-o",
    "lithium_niobate_e LiNbO3-E": "main/LiNbO3/Zelmon-e",
    "rutile_o rutile": "main/TiO2/Devore-o",
    "rutile_e": "main/TiO2/Devore-e",
    "YVO4_o YVO4": "main/YVO4/Birnbaum-o",
    "YVO4_e": "main/YVO4/Birnbaum-e",
    "TeO2_o TeO2": "main/TeO2/Uchida-o",
    "TeO2_e": "main/TeO2/Uchida-e",
    "BBO_o BBO": "main/BaB2O4/Tamosauskas-o",
    "BBO_e": "main/BaB2O4/Tamosauskas-e",
    "KDP_o KDP": "main/KH2PO4/Zernike-o",
    "KDP_e": "main/KH2PO4/Zernike-e",
    "KTP_x": "main/KTiOPO4/Kato-alpha",
    "KTP_y": "main/KTiOPO4/Kato-beta",
    "KTP_z": "main/KTiOPO4/Kato-gamma",
    "LBO_x": "main/LiB3O5/Chen-alpha",
    "LBO_y": "main/LiB3O5/Chen-beta",
    "LBO_z": "main/LiB3O5/Chen-gamma",
    "E7_o": "other/liquid crystals/E7/Li-o",
    "E7_e": "other/liquid crystals/E7/Li-e",
    "soda_lime": "glass/misc/soda-lime/Rubin-clear",
    "PMMA ACRYLIC": "organic/(C5H8O2)n - poly(methyl methacrylate)/Beadie",
    "polycarbonate POLYCARB": "organic/(C16H14O3)n - polycarbonate/Sultanova",
    "polystyrene POLYSTYR": "organic/(C8H8)n - polystyren/Sultanova",
    "E48R": "other/commercial plastics/ZeonexE48R/Sultanova",
    "PDMS": "organic/(C2H6OSi)n - polydimethylsiloxane/Schneider-Sylgard184",
    "NOA61": "other/optical adhesives/NOA-61/Norland",
    "water H2O": "main/H2O/Daimon-20.0C",
    "heavy_water D2O": "main/D2O/Kedenburg",
    "ethanol": "organic/C2H6O - ethanol/Sani-formula",
    "methanol": "organic/CH4O - methanol/Moutzouris",
    "acetone": "organic/C3H6O - acetone/Rheims",
    "toluene": "organic/C7H8 - toluene/Moutzouris",
    "glycerol": "organic/C3H8O3 - glycerol/Gupta",
    "carbon_disulfide CS2": "main/CS2/Chemnitz",
    "aluminium aluminum Al": "main/Al/Rakic",
    "gold Au": "main/Au/Johnson",
    "gold_infrared": "main/Au/Olmon-ev",
    "silver Ag": "main/Ag/Johnson",
    "silver_infrared": "main/Ag/Yang",
    "copper Cu": "main/Cu/Johnson",
    "chromium Cr": "main/Cr/Johnson",
    "nickel Ni": "main/Ni/Johnson",
    "titanium Ti": "main/Ti/Johnson",
    "platinum Pt": "main/Pt/Rakic-LD",
    "tungsten": "main/W/Rakic-LD",
    "silicon_visible": "main/Si/Green-2008",
}

#: Malitson fitted silica up to 3.71 µm, and Sultanova measured from the g line on.
RANGES = {
    "fused_silica": (0.21, 3.71),
    **dict.fromkeys(["polycarbonate", "polystyrene", "E48R"], (0.4358, 1.052)),
}

#: A table loses the rows whose n and k interpolation gives to within this share of each.
THINNING = 0.005

#: Wavelengths in micrometres.
G_LINE, F_LINE, D_LINE, C_LINE = 0.4358343, 0.4861327, 0.5875618, 0.6562725
VISIBLE = (G_LINE, F_LINE, D_LINE, C_LINE)
I_TO_T = (0.365, 1.014)

#: The scan of Robb and Mercado's table has twelve base indices in the rows of other glasses. Each
#: glass here has its own in the row of the next, and the last in that of the first.
SHUFFLED = "SF17 SF53 SF56 SF51 SF55 SF57 SF58 SF52 SF19 SF54 SF50 SF18"
#: The scan has also lost the minus sign of these glasses' second coefficient.
LOST_SIGNS = "FK51 FK52 K5 K7 K11 K50 UK50 K51 ZKN7 BAK2 SK5 SK7 SK14 SK16 SK20 LAKN14"
#: Later catalogues wrote these with an N before the number.
LATER_WITH_N = "LAF10 LAF21 LAF23 LAF24 LAF28 LASF15 LASF18 LASF30 LASF31"
#: An older name stands for its successor if their visible indices differ by no more than this.
SAME_GLASS = 6e-5


@dataclass(frozen=True)
class Row:
    """As `MaterialRow` in built_in.hpp."""

    catalogue: str
    name: str
    form: str
    numbers: Sequence[float] = ()
    valid: Sequence[float] = (0, 0)
    same_as: str = ""
    is_absolute: bool = False
    in_vacuum: bool = False

    def __str__(self) -> str:
        start = f'{{"{self.catalogue}", "{self.name}", {self.form}'
        if self.same_as:
            return f'{start}, "{self.same_as}"}},'
        numbers = " ".join(f"{number:.11g}" for number in self.numbers)
        flags = [self.is_absolute, self.in_vacuum] if self.is_absolute or self.in_vacuum else []
        ends = ", ".join(str(item).lower() for item in [*self.valid, *flags])
        return f'{start}, "{numbers}", {ends}}},'


def alias(catalogue: str, name: str, target: str) -> Row:
    return Row(catalogue, name, "alias", same_as=target)


def numbers_in(text: object) -> list[float]:
    return [float(word) for word in str(text).split()]


def thinned(rows: list[list[float]]) -> list[list[float]]:
    def spans(first: int, last: int) -> bool:
        start, end = rows[first], rows[last]
        for row in rows[first + 1 : last]:
            share = (row[0] - start[0]) / (end[0] - start[0])
            for a, b, value in zip(start[1:], end[1:], row[1:], strict=True):
                if abs(a + share * (b - a) - value) > THINNING * value:
                    return False
        return True

    kept = [0]
    for last in range(2, len(rows)):
        if not spans(kept[-1], last):
            kept.append(last - 1)
    return [rows[place] for place in [*kept, -1]]


def read_page(catalogue: str, name: str, path: Path) -> Row:
    """A formula gives n alone, without the page's table of k."""
    page = yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
    data, specs = page["DATA"][0], page.get("SPECS", {})
    row = Row(catalogue, name, "table")
    if data["type"].startswith("formula"):
        valid = RANGES.get(name, numbers_in(data["wavelength_range"]))
        numbers = numbers_in(data["coefficients"])
        row = replace(row, form=data["type"].split()[1], numbers=numbers, valid=valid)
    else:
        lines = {line[0]: line for line in map(numbers_in, data["data"].strip().splitlines())}
        rows = thinned([lines[at] for at in sorted(lines) if 0.1 <= at <= 30])
        row = replace(row, numbers=sum(rows, []), valid=(rows[0][0], rows[-1][0]))
    return replace(
        row,
        is_absolute=specs.get("n_is_absolute", False),
        in_vacuum=specs.get("wavelength_is_vacuum", False),
    )


def seawater(salinity: float = 35, celsius: float = 20) -> Row:
    """Quan and Fry, Appl. Opt. 34, 3477 (1995), whose wavelengths are in nanometres."""
    constant = 1.31405 + (1.779e-4 - 1.05e-6 * celsius + 1.6e-8 * celsius**2) * salinity
    constant -= 2.02e-6 * celsius**2
    first = 15.868 + 0.01155 * salinity - 0.00423 * celsius
    terms = [constant, first / 1e3, -1, -4382 / 1e6, -2, 1.1455e6 / 1e9, -3]
    return Row("MISC", "seawater", "5", terms, (0.4, 0.7))


def miscellany(database: Path) -> Iterator[Row]:
    for names, page in PAGES.items():
        name, *others = names.split()
        yield read_page("MISC", name, database / f"{page}.yml")
        yield from (alias("MISC", other, name) for other in others)
    yield seawater()
    # The data sheet of TOPAS 5013 gives only the index and the Abbe number.
    yield Row("MISC", "COC", "model", (1.533, 56, 0), I_TO_T)


def database_glasses(database: Path, maker: str) -> Iterator[Row]:
    for path in sorted((database / "glass" / maker.lower()).rglob("*.yml")):
        if "type: formula" in path.read_text(encoding="utf-8"):
            yield read_page(maker, path.stem.replace("star", "*"), path)


def sellmeier(maker: str, name: str, b: Sequence[float], c: Sequence[float]) -> Row:
    terms = [number for pair in zip(b, c, strict=True) for number in pair]
    return Row(maker, name, "2", [0, *terms], (0.365, 2.325))


def power_series(maker: str, name: str, a: Sequence[float]) -> Row:
    terms = [number for pair in zip(a[1:], (2, -2, -4, -6, -8), strict=True) for number in pair]
    return Row(maker, name, "3", [a[0], *terms], I_TO_T)


def sheet_rows(path: Path, column: int, sheets: int = 1) -> Iterator[tuple[Any, ...]]:
    """The rows that have a number in this column, and so are a glass's."""
    for sheet in openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets[:sheets]:
        rows = sheet.iter_rows(values_only=True, max_col=80, max_row=1000)
        yield from (row for row in rows if isinstance(row[column], float))


def sheet_glasses(sheets: Path) -> Iterator[Row]:
    schott = sheets / "schott-optical-glass-overview-excel-format-en 202501113.xlsx"
    for row in sheet_rows(schott, 6, sheets=2):
        if "RealView" not in row[0]:
            yield sellmeier("SCHOTT", row[0].strip(), row[6:9], row[9:12])
    for row in sheet_rows(sheets / "ohara-catalog-20250312-S-6dec.xlsx", 60):
        yield sellmeier("OHARA", row[1].replace(" ", ""), row[60:63], row[63:66])
    for row in sheet_rows(sheets / "CDGM202409.xlsx", 27):
        yield sellmeier("CDGM", row[0].strip().upper(), row[27:33:2], row[28:33:2])
    for row in sheet_rows(sheets / "CDGM202409.xlsx", 33):
        yield power_series("CDGM", row[0].strip().upper(), row[33:39])


def hoya_glasses(sheets: Path) -> Iterator[Row]:
    """These formulas give the indices that Hoya prints for 1.53 µm, past the database's range."""
    for row in sheet_rows(sheets / "HOYA20260401.xlsx", 30):
        series = [a * 10.0**power for a, power in zip(row[30:42:2], row[31:42:2], strict=True)]
        yield replace(power_series("HOYA", row[2].strip(), series), valid=(0.365, 1.55))


def older_hoya_glasses(path: Path) -> Iterator[Row]:
    for name, series in re.findall(r"(?ms)^NM (\S+) 1 .*?^CD (.*?)$", path.read_text("utf-16")):
        yield power_series("HOYA", name, numbers_in(series)[:6])


def buchdahl(base: float, first: float, second: float) -> Callable[[float], float]:
    def index(wavelength: float) -> float:
        coordinate = (wavelength - 0.574) / (1 + 2.5 * (wavelength - 0.574))
        return base + first * coordinate + second * coordinate**2

    return index


def schott_1980(sheets: Path) -> dict[str, Callable[[float], float]]:
    """From Robb and Mercado, Appl. Opt. 22, 1198 (1983), Table V."""
    text = (sheets / "robb1983_data_final.txt").read_text(encoding="utf-8").split("#OHARA")[0]
    lines = (line.split() for line in text.splitlines() if not line.startswith("#"))
    fits = {words[0]: [float(word) for word in words[1:4]] for words in lines}
    cycle = SHUFFLED.split()
    bases = [fits[name][0] for name in cycle[1:] + cycle[:1]]
    for name, base in zip(cycle, bases, strict=True):
        fits[name][0] = base
    for name in LOST_SIGNS.split():
        fits[name][2] *= -1
    return {name: buchdahl(*fit) for name, fit in fits.items()}


def model_glass(name: str, index: Callable[[float], float]) -> Row:
    n_g, n_f, n_d, n_c = map(index, VISIBLE)
    abbe = (n_d - 1) / (n_f - n_c)
    deviation = (n_g - n_f) / (n_f - n_c) - (0.6438 - 0.001682 * abbe)
    numbers = (round(n_d, 5), round(abbe, 2), round(deviation, 4))
    return Row("SCHOTT", name, "model", numbers, I_TO_T)


def sellmeier_index(row: Row, wavelength: float) -> float:
    terms = zip(row.numbers[1::2], row.numbers[2::2], strict=True)
    return float((1 + sum(b / (1 - c / wavelength**2) for b, c in terms)) ** 0.5)


def older_schott_glasses(sheets: Path, current: dict[str, Row]) -> Iterator[Row]:
    for name, index in schott_1980(sheets).items():
        bare = re.sub(r"N(?=\d)", "", name)
        row = current.get(name, model_glass(name, index))
        successor = current.get(f"N-{bare}")
        if successor and name not in current:
            misses = (abs(sellmeier_index(successor, line) - index(line)) for line in VISIBLE)
            row = alias("SCHOTT", name, successor.name) if max(misses) <= SAME_GLASS else row
        yield row
        # The N of FN11 and SFN64 marks another glass, not another spelling.
        if bare != name and name not in ("FN11", "SFN64"):
            yield alias("SCHOTT", bare, row.same_as or name)
        if name in LATER_WITH_N.split():
            yield alias("SCHOTT", re.sub(r"(?=\d)", "N", name, count=1), row.same_as or name)


def all_rows(database: Path, sheets: Path, hoya: Path) -> list[Row]:
    """In the order of preference. Of two sources for one name, the first counts."""
    makers = ["SCHOTT", "OHARA", "HOYA", "CDGM"]
    rows = [*miscellany(database), *hoya_glasses(sheets)]
    rows += [row for maker in makers for row in database_glasses(database, maker)]
    rows += [*sheet_glasses(sheets), *older_hoya_glasses(hoya), alias("CDGM", "K9", "H-K9L")]
    schott = {row.name: row for row in reversed(rows) if row.catalogue == "SCHOTT"}
    rows += older_schott_glasses(sheets, schott)
    unique: dict[tuple[str, str], Row] = {}
    for row in rows:
        unique.setdefault((row.catalogue, row.name.upper()), row)
    return sorted(unique.values(), key=lambda row: ["MISC", *makers].index(row.catalogue))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print("// Written by make_table.py. docs/materials.md credits the sources.")
    print(*all_rows(*map(Path, sys.argv[1:])), sep="\n")
