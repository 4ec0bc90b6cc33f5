"""The requests of one sample. An episode's prompt grows by the same step with each call."""

from decimal import Decimal
from math import ceil, floor

from msgspec import Struct

ZERO, ONE = Decimal(0), Decimal(1)
DEFAULT_CACHE_HIT = Decimal("0.9")
# A call index is rounded to this many places first, so that a prompt exactly at a threshold
# stays there when the step is a repeating decimal.
CALL_INDEX_PLACES = 18


class Workload(Struct, frozen=True):
    """One sample: `calls` requests (a mean, at least 1), each with these mean token counts."""

    prompt_tokens: Decimal
    output_tokens: Decimal
    reasoning_tokens: Decimal = ZERO
    calls: Decimal = ONE
    first_prompt_tokens: Decimal | None = None  # from shared_tokens to prompt_tokens
    shared_tokens: Decimal = ZERO
    batch: bool = False
    cache: bool = False
    cache_hit: Decimal = DEFAULT_CACHE_HIT

    @property
    def generated_tokens(self) -> Decimal:
        return self.output_tokens + self.reasoning_tokens

    def build_episode(self, shared_tokens: Decimal) -> Episode:
        """By default, the first prompt is `shared_tokens` plus one step."""
        if self.calls == 1:
            return Episode(self.calls, self.prompt_tokens, self.prompt_tokens, ZERO)
        first = self.first_prompt_tokens
        if first is None:
            first = shared_tokens + 2 * (self.prompt_tokens - shared_tokens) / (self.calls + 1)
        last = 2 * self.prompt_tokens - first
        step = (last - first) / (self.calls - 1)
        return Episode(self.calls, self.prompt_tokens, first, step)


class Episode(Struct, frozen=True):
    """Call j, counted from 0, has `first_prompt` + j · `step` tokens."""

    calls: Decimal
    mean_prompt: Decimal
    first_prompt: Decimal
    step: Decimal

    @property
    def last_prompt(self) -> Decimal:
        return 2 * self.mean_prompt - self.first_prompt

    def sum_prompts(self, call_count: Decimal) -> Decimal:
        """The prompt tokens of the first `call_count` calls, which may be fractional."""
        if call_count == self.calls:  # exact, unlike the step
            return call_count * self.mean_prompt
        return call_count * (self.first_prompt + self.step * (call_count - 1) / 2)

    def count_calls_below(self, tokens: int) -> Decimal:
        if self.first_prompt >= tokens:
            return ZERO
        return min(self.calls, Decimal(ceil(self._find_call_index(tokens))))

    def count_calls_up_to(self, tokens: int) -> Decimal:
        if self.first_prompt > tokens:
            return ZERO
        return min(self.calls, Decimal(floor(self._find_call_index(tokens)) + 1))

    def _find_call_index(self, tokens: int) -> Decimal:
        """The fractional index at which the prompt reaches `tokens`, at most `calls`."""
        growth = tokens - self.first_prompt
        if growth >= self.step * self.calls:
            return self.calls
        return round(growth / self.step, CALL_INDEX_PLACES)
