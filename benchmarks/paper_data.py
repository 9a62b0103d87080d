"""The data sets and logistic black boxes that the prospect benchmarks share."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from measure import DATA


@dataclass(frozen=True)
class Study:
    """Shuffled rows with the columns `group` and `truth`. No feature is the group."""

    name: str
    rows: pd.DataFrame
    numbers: list[str]
    categories: list[str]

    @property
    def features(self) -> list[str]:
        return self.numbers + self.categories

    @property
    def columns(self) -> dict[str, Any]:
        """The keywords that name its columns, once a `decision` is added."""
        return {
            "group": "group",
            "decision": "decision",
            "features": self.features,
            "categorical": self.categories,
        }

    def encoder(self) -> Any:
        return make_column_transformer(
            (StandardScaler(), self.numbers),
            (OneHotEncoder(handle_unknown="ignore"), self.categories),
        )

    def decided(self, fitted_on: slice = slice(None)) -> pd.DataFrame:
        """All rows, with the decisions of an L2 logistic regression fitted to some."""
        taught = self.rows.iloc[fitted_on]
        black_box = make_pipeline(self.encoder(), LogisticRegression(max_iter=1000))
        black_box.fit(taught[self.features], taught["truth"])
        return self.rows.assign(decision=black_box.predict(self.rows[self.features]))


def _study(
    name: str, rows: pd.DataFrame, group: Any, truth: Any, numbers: str, categories: str
) -> Study:
    rows = rows[numbers.split() + categories.split()].assign(group=group, truth=truth)
    shuffled = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    return Study(name, shuffled, numbers.split(), categories.split())


def compas() -> Study:
    rows = pd.read_csv(DATA / "compas/compas.csv")
    group = rows["race"].where(rows["race"] == "Caucasian", "Other")
    numbers = "age priors_count juv_fel_count juv_misd_count juv_other_count"
    return _study("COMPAS", rows, group, rows["two_year_recid"], numbers, "sex c_charge_degree")


def student() -> Study:
    rows = pd.read_csv(DATA / "student/student-por.csv", sep=";")
    numbers = "age Medu Fedu traveltime studytime failures goout Dalc Walc health absences"
    categories = "school address Mjob Fjob schoolsup higher internet"
    return _study("Student", rows, rows["sex"], rows["G3"] >= 10, numbers, categories)


def acs() -> Study:
    rows = pd.read_parquet(DATA / "acs/ACSIncome.test.parquet").reset_index(drop=True)
    categories = "SCHL OCCP POBP RELP COW MAR RAC1P"
    return _study("ACS", rows, rows["SEX"], rows["PINCP"], "AGEP WKHP", categories)


def adult() -> Study:
    numbers = "age education-num capital-gain capital-loss hours-per-week"
    categories = "workclass marital-status occupation relationship race native-country"
    names = (
        "age workclass fnlwgt education education-num marital-status occupation relationship race "
        "sex capital-gain capital-loss hours-per-week native-country income"
    )
    rows = pd.concat(
        pd.read_csv(DATA / "adult" / file, names=names.split(), skiprows=skip)
        for file, skip in (("adult.data", 0), ("adult.test", 1))
    ).reset_index(drop=True)
    return _study("Adult", rows, rows["sex"], rows["income"].str.contains(">"), numbers, categories)
