"""What a paper takes from a run: the works to cite, as BibTeX, and a paragraph on the methods, as LaTeX.

A catalogue entry names its own works with `cite`.
"""

from collections.abc import Iterable

from ratinglab.report.table import escaped
from ratinglab.report.wording import StudyFacts, listed, of_events, scoring_in_words, tested_on
from ratinglab.study.comparison import JudgedStudy

OF_RULES = {"wcc": "boratto2016", "binarize": "bobadilla2010"}
OF_MODELS = {
    "ease": "steck2019",
    "item-knn": "deshpande2004",
    "implicit-als": "hu2008",
    "bpr": "rendle2009",
    "als-wr": "zhou2008",
    "biased-als": "koren2009",
    "svdpp": "koren2008",
    "user-knn": "resnick1994",
}


def _work(kind: str, author: str, title: str, **fields: object) -> tuple[str, dict[str, object]]:
    return kind, {"author": author, "title": f"{{{title}}}"} | fields  # the braces keep the title's capitals


def _article(author: str, title: str, journal: str, **fields: object) -> tuple[str, dict[str, object]]:
    return _work("article", author, title, journal=journal, **fields)


def _talk(author: str, title: str, booktitle: str, **fields: object) -> tuple[str, dict[str, object]]:
    return _work("inproceedings", author, title, booktitle=booktitle, **fields)


FIRST_TITLE = "Improving the Accuracy of Latent-space-based Recommender Systems by Introducing a Cut-off Criterion"
SECOND_TITLE = "A new collaborative filtering metric that improves the behavior of recommender systems"
WORKS = {
    "boratto2016": _talk(
        "Boratto, Ludovico and Carta, Salvatore and Saia, Roberto",
        FIRST_TITLE,
        "Proceedings of the Workshop on Engineering Computer-Human Interaction in Recommender Systems",
        series="CEUR Workshop Proceedings",
        volume=1705,
        pages="44--53",
        year=2016,
    ),
    "bobadilla2010": _article(
        "Bobadilla, Jesús and Serradilla, Francisco and Bernal, Jesús",
        SECOND_TITLE,
        "Knowledge-Based Systems",
        volume=23,
        number=6,
        pages="520--528",
        year=2010,
    ),
    "steck2019": _talk(
        "Steck, Harald",
        "Embarrassingly Shallow Autoencoders for Sparse Data",
        "The World Wide Web Conference",
        pages="3251--3257",
        year=2019,
        doi="10.1145/3308558.3313710",
    ),
    "deshpande2004": _article(
        "Deshpande, Mukund and Karypis, George",
        "Item-Based Top-N Recommendation Algorithms",
        "ACM Transactions on Information Systems",
        volume=22,
        number=1,
        pages="143--177",
        year=2004,
        doi="10.1145/963770.963776",
    ),
    "hu2008": _talk(
        "Hu, Yifan and Koren, Yehuda and Volinsky, Chris",
        "Collaborative Filtering for Implicit Feedback Datasets",
        "Eighth IEEE International Conference on Data Mining",
        pages="263--272",
        year=2008,
        doi="10.1109/ICDM.2008.22",
    ),
    "rendle2009": _talk(
        "Rendle, Steffen and Freudenthaler, Christoph and Gantner, Zeno and Schmidt-Thieme, Lars",
        "BPR: Bayesian Personalized Ranking from Implicit Feedback",
        "Proceedings of the 25th Conference on Uncertainty in Artificial Intelligence",
        pages="452--461",
        year=2009,
    ),
    "zhou2008": _talk(
        "Zhou, Yunhong and Wilkinson, Dennis and Schreiber, Robert and Pan, Rong",
        "Large-Scale Parallel Collaborative Filtering for the Netflix Prize",
        "Algorithmic Aspects in Information and Management",
        pages="337--348",
        year=2008,
        doi="10.1007/978-3-540-68880-8_32",
    ),
    "koren2009": _article(
        "Koren, Yehuda and Bell, Robert and Volinsky, Chris",
        "Matrix Factorization Techniques for Recommender Systems",
        "Computer",
        volume=42,
        number=8,
        pages="30--37",
        year=2009,
        doi="10.1109/MC.2009.263",
    ),
    "koren2008": _talk(
        "Koren, Yehuda",
        "Factorization Meets the Neighborhood: A Multifaceted Collaborative Filtering Model",
        "Proceedings of the 14th ACM SIGKDD International Conference on Knowledge Discovery and Data Mining",
        pages="426--434",
        year=2008,
        doi="10.1145/1401890.1401944",
    ),
    "resnick1994": _talk(
        "Resnick, Paul and Iacovou, Neophytos and Suchak, Mitesh and Bergstrom, Peter and Riedl, John",
        "GroupLens: An Open Architecture for Collaborative Filtering of Netnews",
        "Proceedings of the 1994 ACM Conference on Computer Supported Cooperative Work",
        pages="175--186",
        year=1994,
    ),
    "harper2015": _article(
        "Harper, F. Maxwell and Konstan, Joseph A.",
        "The MovieLens Datasets: History and Context",
        "ACM Transactions on Interactive Intelligent Systems",
        volume=5,
        number=4,
        pages="19:1--19:19",
        year=2015,
        doi="10.1145/2827872",
    ),
    "cantador2011": _talk(
        "Cantador, Iván and Brusilovsky, Peter and Kuflik, Tsvi",
        "2nd Workshop on Information Heterogeneity and Fusion in Recommender Systems (HetRec 2011)",
        "Proceedings of the 5th ACM Conference on Recommender Systems",
        year=2011,
    ),
    "dooms2013": _talk(
        "Dooms, Simon and De Pessemier, Toon and Martens, Luc",
        "MovieTweetings: a Movie Rating Dataset Collected From Twitter",
        "Workshop on Crowdsourcing and Human Computation for Recommender Systems, CrowdRec at RecSys 2013",
        year=2013,
    ),
    "guo2013": _talk(
        "Guo, G. and Zhang, J. and Yorke-Smith, N.",
        "A Novel Bayesian Similarity Measure for Recommender Systems",
        "Proceedings of the 23rd International Joint Conference on Artificial Intelligence",
        pages="2619--2625",
        year=2013,
    ),
    "azambuja2023": _article(
        "de Azambuja, Rogério Xavier and Morais, A. Jorge and Filipe, Vítor",
        "X-Wines: A Wine Dataset for Recommender Systems and Machine Learning",
        "Big Data and Cognitive Computing",
        volume=7,
        number=1,
        pages=20,
        year=2023,
        doi="10.3390/bdcc7010020",
    ),
    "goldberg2001": _article(
        "Goldberg, Ken and Roeder, Theresa and Gupta, Dhruv and Perkins, Chris",
        "Eigentaste: A Constant Time Collaborative Filtering Algorithm",
        "Information Retrieval",
        volume=4,
        number=2,
        pages="133--151",
        year=2001,
    ),
    "schnabel2016": _talk(
        "Schnabel, Tobias and Swaminathan, Adith and Singh, Ashudeep and Chandak, Navin and Joachims, Thorsten",
        "Recommendations as Treatments: Debiasing Learning and Evaluation",
        "Proceedings of the 33rd International Conference on Machine Learning",
        pages="1670--1679",
        year=2016,
    ),
    "hou2024": _article(
        "Hou, Yupeng and Li, Jiacheng and He, Zhankui and Yan, An and Chen, Xiusi and McAuley, Julian",
        "Bridging Language and Items for Retrieval and Recommendation",
        "arXiv preprint arXiv:2403.03952",
        year=2024,
    ),
    "chen2012": _article(
        "Chen, Daqing and Sain, Sai Laing and Guo, Kun",
        "Data mining for the online retail industry: "
        "A case study of RFM model-based customer segmentation using data mining",
        r"Journal of Database Marketing \& Customer Strategy Management",
        volume=19,
        number=3,
        pages="197--208",
        year=2012,
        doi="10.1057/dbm.2012.17",
    ),
    "cheng2023": _talk(
        "Cheng, Zhiyong and Han, Sai and Liu, Fan and Zhu, Lei and Gao, Zan and Peng, Yuxin",
        "Multi-Behavior Recommendation with Cascading Graph Convolution Networks",
        "Proceedings of the ACM Web Conference 2023",
        pages="1181--1189",
        year=2023,
        doi="10.1145/3543507.3583439",
    ),
    "lee2024": _talk(
        "Lee, Seunghan and Ko, Geonwoo and Song, Hyun-Je and Jung, Jinhong",
        "MuLe: Multi-Grained Graph Learning for Multi-Behavior Recommendation",
        "Proceedings of the 33rd ACM International Conference on Information and Knowledge Management",
        pages="1163--1173",
        year=2024,
    ),
    "bennett2007": _talk(
        "Bennett, James and Lanning, Stan", "The Netflix Prize", "Proceedings of KDD Cup and Workshop", year=2007
    ),
    "polis": _work(
        "misc",
        "{The Computational Democracy Project}",
        "The vTaiwan conversation on UberX",
        howpublished="Dataset, https://github.com/compdemocracy/openData",
    ),
    "deskdrop": _work(
        "misc",
        r"{CI\&T} and Moreira, Gabriel",
        r"Articles sharing and reading from CI\&T DeskDrop",
        howpublished="Dataset, on Kaggle",
    ),
    "webscope": _work("misc", "{Yahoo! Webscope}", "Dataset R4: Yahoo! Movies user ratings, version 1.0"),
}


def bibtex(version: str, cited: Iterable[str] = (), models: Iterable[str] = ()) -> str:
    """ratinglab and the two papers, as in CITATION.cff, then the data's and the models' works that are known."""
    own = _work(
        "misc",
        "{The ratinglab developers}",
        "ratinglab: what should count as a like?",
        note=f"Software, version {version}",
    )
    keys = [*OF_RULES.values(), *cited, *(OF_MODELS.get(model, "") for model in models)]
    works = {"ratinglab": own} | {key: WORKS[key] for key in keys if key in WORKS}
    return "\n".join(_entry(key, *work) for key, work in works.items())


def _entry(key: str, kind: str, fields: dict[str, object]) -> str:
    lines = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return f"@{kind}{{{key},\n{lines}\n}}\n"


def methods_paragraph(title: str, comparison: JudgedStudy, facts: StudyFacts, version: str) -> str:
    decision = comparison.decision
    if not decision.arms:
        return "% No arm gave a result, so there is nothing to describe.\n"
    arms, measure = sorted(decision.arms, key=lambda arm: arm.place), decision.measure
    rules = _named("rule", (arm.transform for arm in arms), OF_RULES)
    models = _named("model", (arm.model for arm in arms), OF_MODELS)
    beside = f", beside {_named('baseline', (arm.model for arm in decision.baselines), {})}" * bool(decision.baselines)
    plain = [
        f"The split was {comparison.split}: {of_events(comparison.split_meaning, comparison)}.",
        f"We report {measure.label} for {tested_on(comparison)}.",
        scoring_in_words(comparison, facts),
        *_searches(comparison),
        f"Each rule is compared with {decision.reference} under the same model, paired by user, with 95% intervals "
        "that hold together over that model's rules.",
    ]
    sentences = [
        rf"Using ratinglab {escaped(version)}~\cite{{ratinglab}}, we compared {rules} with {models}{beside}.",
        f"The data was {_cited(facts.named(title), facts.cite)}: {facts.size}.",
        *map(escaped, plain),
    ]
    return "\n".join([r"% Needs \bibliography{references}", *sentences, ""])


def _searches(comparison: JudgedStudy) -> list[str]:
    searched = [arm for arm in comparison.decision.arms if len(arm.attempts) > 1]
    if not searched:
        return ["No setting was searched."]
    rows = "earlier windows" if comparison.windows else "validation rows of the training data"
    fewest, most = (end(len(arm.attempts) for arm in searched) for end in (min, max))
    trials = f"{fewest} to {most}" if fewest < most else str(most)
    return [f"Settings were chosen for each rule and model on {rows}; the last search had {trials} trials."]


def _named(kind: str, names: Iterable[str], works: dict[str, str]) -> str:
    cited = [_cited(name, [works[name]] if name in works else []) for name in dict.fromkeys(names)]
    return f"the {kind}{'s' * (len(cited) > 1)} {listed(cited)}"


def _cited(name: str, keys: Iterable[str]) -> str:
    return escaped(name) + (rf"~\cite{{{joined}}}" if (joined := ",".join(keys)) else "")
