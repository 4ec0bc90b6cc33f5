"""Maps column names to roles. Case and punctuation are ignored."""

import re
from collections.abc import Iterable
from functools import lru_cache

KNOWN_NAMES: set[str] = set()
# Nested under most objects, these describe that object and not the row.
TOP_LEVEL_NAMES = {"id", "uid", "uuid", "idx", "index", "name", "key", "n", "c", "count", "total"}
JUDGE_WORDS = {"judge", "grader", "evaluator", "verifier", "user"}


class Names:
    """The names of one role. Each argument is a rank of names, best first."""

    def __init__(self, *ranks: str) -> None:
        self.ranks = {
            normalize_name(name): rank
            for rank, names in reversed(list(enumerate(ranks)))
            for name in names.split()
        }
        KNOWN_NAMES.update(self.ranks)

    def __contains__(self, name: str) -> bool:
        return get_key(name) in self.ranks

    def get_order(self, name: str) -> tuple[int, int]:
        """Return a sort key: nesting depth, then rank."""
        return get_depth(name), self.ranks[get_key(name)]

    def is_top_ranked(self, name: str) -> bool:
        """Whether `name` is not nested, and is in one of the first two ranks."""
        return name in self and self.get_order(name) < (0, 2)

    def select_best(self, names: Iterable[str]) -> list[str]:
        orders = {name: self.get_order(name) for name in names if name in self}
        best = min(orders.values(), default=None)
        return [name for name, order in orders.items() if order == best]


def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def get_depth(name: str) -> int:
    return name.count(".")


@lru_cache(maxsize=1024)
def get_key(name: str) -> str:
    """Return the part of a name that gives its role: "doc.id" is docid, "Cost ($)" is cost."""
    if (whole := normalize_name(name)) in KNOWN_NAMES:
        return whole
    *parents, leaf = map(normalize_name, re.sub(r"(?<=\w)\s*\([^()]*\)\s*$", "", name).split("."))
    if parents and parents[-1] + leaf in KNOWN_NAMES:
        return parents[-1] + leaf
    is_own = not parents or parents[-1] in ("metadata", "meta", "data")
    return leaf if is_own or leaf not in TOP_LEVEL_NAMES else whole


@lru_cache(maxsize=1024)
def split_words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _to_word_set(words: str) -> set[str]:
    return set(words.split())


def _combine_words(prefixes: str, suffixes: str) -> str:
    return " ".join(prefix + suffix for prefix in prefixes.split() for suffix in suffixes.split())


# The first ranks of ID, N, C, MODEL and BENCHMARK, and all of PRIMARY_RESULT, decide the ids and
# names of runs that are already stored. Add names only in later ranks, so that runs still pair.
PRIMARY_ID_RANKS = (
    "task_id example_id item_id question_id problem_id instance_id doc_id",
    "unique_id prompt_id test_id case_id qid",
    "id item task",
    "uid",
    "problem example instance",
    "sample_id",
)
ITEM_NOUNS = "task example item question problem instance prompt query case test_case scenario"
ITEM_NUMBERS = _combine_words(
    f"{ITEM_NOUNS} q p puzzle challenge", "id idx index number num no uid"
)
PRIMARY_ID = Names(*PRIMARY_ID_RANKS)
ID = Names(
    *PRIMARY_ID_RANKS,
    ITEM_NUMBERS,
    "idx trace_id",
    "task_name test_name case_name test_case_name problem_name test_case case scenario",
    "name",
    "index key",
)
UNIQUE_ITEM_ID = Names(f"question query idx {ITEM_NUMBERS}")  # unlike a prompt or a name
GENERIC_ID = Names("id uid idx trace_id index sample_id")  # may number rows and not items
QUESTION = Names("question", "prompt", "input", "user_input", "query", "instruction")
MAY_HOLD_PROMPTS = Names("item task problem example instance test_case case scenario")
REFERENCE_ANSWERS = (
    "gts gt gold target ground_truth reference gold_answer expected expected_answer "
    "expected_output correct_answer"
)
REFERENCE = Names(f"{REFERENCE_ANSWERS} image image_path image_url passage document")
ANSWER_KEY = Names(REFERENCE_ANSWERS, "gold_label true_label y_true", "label")
PREDICTION = Names("pred prediction predicted predicted_answer predicted_label model_answer y_pred")
REFERENCE_WORDS = _to_word_set("answer label gold true truth expected actual target reference")

PRIMARY_VERDICTS = "passed pass correct is_correct success resolved solved"
PRIMARY_RESULT = Names(
    PRIMARY_VERDICTS,
    "pass1 pass_at_1 score reward acc accuracy exact_match",
    "result outcome",
    "status",
)
VERDICT = Names(
    f"{PRIMARY_VERDICTS} is_correct_plus",
    "is_resolved is_passed is_pass is_solved is_success succeeded pass_fail correctness",
)
ACCURACY = Names("pass1 pass_at_1 acc accuracy exact_match em")
OUTCOME = Names("result outcome verdict grade judgement judgment")  # or the model's own output
SCORE = Names("score reward scores rewards")
METRIC = Names("f1 rating")
RATE = Names("pass_rate success_rate solve_rate resolve_rate")
MEAN = Names(_combine_words("mean avg average", "score reward accuracy"))
STATUS = Names("status")
EXECUTION_ACCURACY = Names("ex exec_match execution_match")  # as in BIRD and Spider
MAY_BE_CALL_STATUS = Names("success status is_success succeeded")
RAGAS_METRIC = re.compile(
    r"faithfulness|(answer|response)_(relevancy|correctness|similarity|accuracy)|nv_\w+"
    r"|\w*context_(precision|recall|relevancy|utilization|entity_recall)\w*|semantic_similarity"
    r"|factual_correctness.*|noise_sensitivity.*"
)
ESTIMATE = re.compile(r"(pass|avg)@.*(n=|:)([2-9]|\d\d)")  # from several samples: pass@1:4_samples
VERDICT_SUFFIXES = {"correct", "correctness", "passed", "pass", "success", "resolved", "solved"}
SCORE_SUFFIXES = {"score", "scores", "reward", "acc", "accuracy"}
NOT_RESULT_WORDS = _to_word_set(
    "api call request parse parsing format compile extraction confidence difficulty "
    "max min total num n tests threshold any all not expected false"
)
# Such as correct.1 or correct_tuned, but not an answer key or a count.
VERDICT_VARIANT = re.compile(
    r"correct (?!answer|option|choice|label|index|idx|class|count|val|out)\w+"
)
SYSTEM = Names("method approach system agent variant strategy condition config arm")
MAX_SCORE = Names("max_score max_points max_reward out_of points_possible")
CHECK = Names("test_case test_case_id test_id test_name unit_test criterion check assertion")
CHECK_LIST = Names("criteria rubric rubrics rubric_items checks assertions instruction_id_list")
ATTEMPT_RESULT = re.compile(
    r"(?:try|attempt|trial|sample|run|rollout|seed|repeat)(\d{1,4})(correct|pass(ed)?|result|score)?"
)

N = Names(
    "n samples n_samples num_samples",
    "count attempts trials total",
    "runs rollouts tries " + _combine_words("n num", "runs rollouts trials attempts tries total"),
)
MAY_COUNT_OTHER_THINGS = Names("count total attempts tries")  # such as tokens, tests or retries
C = Names(
    "c passes n_correct num_correct n_passed num_passed successes",
    "correct passed pass success resolved solved",
    "correct_count pass_count success_count n_pass num_pass n_success num_success n_solved",
)
ERRORED = Names("errored errors")

MODEL = Names("model model_name model_id series", "llm", "model_name_or_path model_slug model_key")
BENCHMARK = Names("benchmark benchmark_id", "dataset", "evaluation_name")
CLUSTER = Names(
    _combine_words("passage document context conversation cluster article", "_ id idx title")
)
SHARES_ITEMS = Names("language lang", " ".join(CHECK.ranks))  # an id under two is one question
SAMPLE_CLASSES = "category subcategory difficulty level topic group"
MAY_DESCRIBE_SAMPLES = Names(SAMPLE_CLASSES)  # such as the category of each attempt's mistake
GROUP = Names(
    f"subject subset split domain language lang suite subset_for_metrics {SAMPLE_CLASSES} "
    "question_type task_type problem_type"
)
ATTEMPT = Names(
    _combine_words(
        "trial seed attempt repeat repetition rep replicate rollout sample try",
        "_ id idx index number num no",
    )
    + " "
    + _combine_words("completion generation response", "id idx index number num")
    + " completion random_seed"
)
MAY_NUMBER_ATTEMPTS = Names(
    "epoch iteration round date eval_date "
    + _combine_words("run", "_ id idx index number num no date")
)
ANSWER = Names(
    "pred predicted_answer generated_answers", "extracted_answer extracted_prediction preds"
)
FINISH_REASON = Names("finish_reason finish_reasons stop_reason")
ERROR = Names("error", "exception error_message error_msg error_type api_error err")
SAMPLE_LISTS = Names("samples attempts trials rollouts generations completions responses runs")

USAGE = {
    "prompt_tokens": Names(
        "prompt_tokens input_tokens",
        "tokens_in " + _combine_words("total n num", "input_tokens prompt_tokens"),
    ),
    "output_tokens": Names(
        "completion_tokens output_tokens",
        "tokens_out num_generated_tokens "
        + _combine_words("total n num", "output_tokens completion_tokens"),
    ),
    "reasoning_tokens": Names("reasoning_tokens thinking_tokens"),
    "cache_read_tokens": Names(
        "cached_tokens cache_read_tokens cache_read_input_tokens input_tokens_cache_read"
    ),
    "cache_write_tokens": Names(
        "cache_write_tokens cache_creation_input_tokens input_tokens_cache_write"
    ),
    "cost": Names("cost cost_usd", "total_cost total_cost_usd usd"),
}

# Measurements and outputs never identify or separate rows, unless a setting's word is beside them.
MEASUREMENT_WORDS = _to_word_set(
    "tokens token cost usd time timestamp date created latency duration elapsed seconds sec secs "
    "ms length len chars count num row unnamed uuid generated predicted pred extracted error "
    "errors exception failure traceback confidence score passed correct status"
)
# These count only as the last word: output_directory or code_language can separate systems.
OUTPUT_WORDS = _to_word_set(
    "at response responses output outputs completion completions generation prediction predictions "
    "answer answers solution code text content messages trajectory traj explanation rationale "
    "reason stdout stderr logprobs result notes comment"
)
SETTING_WORDS = _to_word_set(
    "max limit budget effort format style strategy method version variant model config setting "
    "context shots shot fewshot temperature agents beams examples"
)


def is_measurement(name: str) -> bool:
    words = split_words(name.rpartition(".")[2])
    is_estimate = re.fullmatch(r"(pass|maj|avg)(at)?\d+", get_key(name))
    if not words or words[-1] in OUTPUT_WORDS or is_estimate:
        return True
    return SETTING_WORDS.isdisjoint(words) and not MEASUREMENT_WORDS.isdisjoint(words)


def is_judge_column(name: str) -> bool:
    return not JUDGE_WORDS.isdisjoint(word.rstrip("0123456789") for word in split_words(name))


def has_result_suffix(name: str, suffixes: set[str]) -> bool:
    """Whether a name such as baseline_correct ends in one of `suffixes`."""
    *prefix, last = split_words(name) or ("",)
    return last in suffixes and NOT_RESULT_WORDS.isdisjoint(prefix)


def is_verdict_variant(name: str) -> bool:
    return bool(VERDICT_VARIANT.fullmatch(" ".join(split_words(name))))


def is_standard_result(name: str) -> bool:
    """Whether the name means a result by itself, unlike `status` or `baseline_correct`."""
    is_metric = name.startswith("metric.") or bool(RAGAS_METRIC.fullmatch(name))
    roles = VERDICT, ACCURACY, SCORE, METRIC, RATE, MEAN
    return is_metric or any(name in role for role in roles)


def is_count(name: str) -> bool:
    return name in N or name in C or name in ERRORED


def is_attempt_result(name: str) -> bool:
    return bool(ATTEMPT_RESULT.fullmatch(get_key(name)))


def is_graded_result(name: str) -> bool:
    """Whether the name implies grading, unlike `result`, which may be the model's output."""
    return is_standard_result(name) or has_result_suffix(name, VERDICT_SUFFIXES | SCORE_SUFFIXES)


def is_result(name: str) -> bool:
    return is_graded_result(name) or name in OUTCOME or name in STATUS or is_attempt_result(name)


def may_be_item_id(name: str) -> bool:
    is_other = any(name in role for role in (MODEL, BENCHMARK, ATTEMPT, MAY_NUMBER_ATTEMPTS))
    return split_words(name)[-1:] == ("id",) and not is_other


def may_be_reference(name: str) -> bool:
    return name not in PREDICTION and not REFERENCE_WORDS.isdisjoint(split_words(name))


def get_usage_name(name: str) -> str:
    """Return a column's name without the prefix that marks it as a judge's."""
    return re.sub(rf"(?i)^({'|'.join(JUDGE_WORDS)})[\W_]*", "", name)


def is_usage(name: str) -> bool:
    return any(get_usage_name(name) in names for names in USAGE.values())


def is_header(names: list[str]) -> bool:
    """Whether these cells name both an item and its result."""
    has_item = any(name in ID or name in QUESTION or name in N for name in names)
    return has_item and any(is_result(name) or name in C for name in names)
