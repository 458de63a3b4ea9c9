"""Features that measure how irregular a series is."""

import math
from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic

from dredes_analysis.common.compiling import kernel
from dredes_analysis.features.calculators.block import Block, calculator, only_if, shared
from dredes_analysis.features.calculators.spectrum import power_density

WORD = 64
LONGEST_TEMPLATE = 32
LONGEST_PERMUTATION = 9  # there is a counter for each of its 9! orders


def _entropy(symbols: np.ndarray, alphabet: int) -> np.ndarray:
    """Shannon's entropy of the symbols in each row, in nats."""
    shares = np.arange(symbols.shape[1] + 1) / symbols.shape[1]
    terms = -shares * np.log(np.where(shares == 0, 1, shares))
    entropy = np.zeros(len(symbols))
    _sum_over_symbols(symbols, terms, np.zeros(alphabet, dtype=np.int64), entropy)
    return entropy


@kernel()
def _sum_over_symbols(
    symbols: np.ndarray, term_of_count: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(symbols)):
        for symbol in symbols[row]:
            counts[symbol] += 1
        total = 0.0
        for symbol in symbols[row]:
            total += term_of_count[counts[symbol]]
            counts[symbol] = 0
        sums[row] = total


def _even_edges(x: Block, bins: int) -> np.ndarray:
    """The inner edges of equally wide bins, rounded as by `np.linspace`."""
    return np.arange(1, bins) * ((x.maximum - x.minimum) / bins)[:, None] + x.minimum[:, None]


@calculator
def binned_entropy(x: Block, max_bins: int) -> np.ndarray:
    only_if(isinstance(max_bins, int))
    # In a histogram, a value on an edge belongs to the bin above it.
    bins = x.bins(np.nextafter(_even_edges(x, max_bins), -np.inf))
    return np.where(np.isnan(x.maximum), np.nan, _entropy(bins, max_bins))


@shared
def _relative_power(x: Block) -> Block:
    return Block(power_density(x) / power_density(x).max(axis=1, keepdims=True))


@calculator
def fourier_entropy(x: Block, bins: int) -> np.ndarray:
    return binned_entropy(_relative_power(x), bins)


@shared
def _smaller_successors(x: Block, width: int) -> np.ndarray:
    """How many values in each window are smaller than its first."""
    if width == 1:
        return np.zeros(x.values.shape, dtype=np.int32)
    last_is_smaller = x.values[:, width - 1 :] < x.values[:, : 1 - width]
    return _smaller_successors(x, width - 1)[:, :-1] + last_is_smaller


@shared
def _orders(x: Block, width: int) -> np.ndarray:
    """The order of the values in each window, as its Lehmer code. Of equals, the first is lower."""
    leading = _smaller_successors(x, width) * math.factorial(width - 1)
    return leading + _orders(x, width - 1)[:, 1:] if width > 1 else leading


@calculator
def permutation_entropy(x: Block, tau: int, dimension: int) -> np.ndarray | float:
    only_if(dimension <= LONGEST_PERMUTATION)
    if dimension > x.length:
        return np.nan
    orders = _orders(x, dimension)[:, ::tau].astype(np.int64, order="C")
    return _entropy(orders, math.factorial(dimension))


@calculator
def lempel_ziv_complexity(x: Block, bins: int) -> np.ndarray:
    words = np.empty(x.count)
    _count_new_words(x.bins(_even_edges(x, bins)), words)
    return words / x.length


@kernel()
def _count_new_words(symbols: np.ndarray, words: np.ndarray) -> None:
    """Cut each row into the shortest words not seen before. They form a trie whose root is 0."""
    nodes = symbols.shape[1] + 1
    letter = np.zeros(nodes, np.int64)
    child = np.zeros(nodes, np.int64)
    sibling = np.zeros(nodes, np.int64)
    for row in range(len(symbols)):
        node = newest = child[0] = 0
        for symbol in symbols[row]:
            longer = child[node]
            while longer and letter[longer] != symbol:
                longer = sibling[longer]
            if not longer:
                newest += 1
                letter[newest], child[newest], sibling[newest] = symbol, 0, child[node]
                child[node] = newest
            node = longer
        words[row] = newest


@calculator
def approximate_entropy(x: Block, m: int, r: float) -> np.ndarray | float:
    only_if(1 <= m <= LONGEST_TEMPLATE)
    if x.length <= m + 1:
        return 0
    shorter, longer = (
        np.log(matches / matches.shape[1]).mean(axis=1) for matches in _matches(x, m, r)
    )
    return np.abs(shorter - longer)


@calculator
def sample_entropy(x: Block) -> np.ndarray:
    shorter, longer = (matches - 1 for matches in _matches(x, 2, 0.2))
    # The last short template cannot be lengthened, so its pairs count from neither side.
    pairs = shorter.sum(axis=1) - 2 * shorter[:, -1]
    return np.log(pairs / longer.sum(axis=1))


def _matches(x: Block, m: int, r: float) -> tuple[np.ndarray, np.ndarray]:
    """For each template of m values, and of m + 1: how many stay within r deviations of it."""
    x.refuse_if_too_long("approximate_entropy and sample_entropy")
    first, beyond = np.empty((2, x.count, x.length), dtype=np.uint32)
    _find_close_ranks(x.sorted, x.order, r * x.std, first, beyond)
    shorter, longer = np.zeros((2, x.count, x.length), dtype=np.int64)
    _count_matches(x.order, first, beyond, m, shorter, longer)
    return shorter[:, : x.length - m + 1], longer[:, : x.length - m]


@kernel()
def _find_close_ranks(
    ascending: np.ndarray,
    order: np.ndarray,
    tolerance: np.ndarray,
    first: np.ndarray,
    beyond: np.ndarray,
) -> None:
    """The values close to the one at time t are those with ranks first[t] up to beyond[t]."""
    length = ascending.shape[1]
    for row in range(len(ascending)):
        values, low, high = ascending[row], 0, 0
        for rank in range(length):
            while low < rank and values[rank] - values[low] > tolerance[row]:
                low += 1
            while high < length and values[high] - values[rank] <= tolerance[row]:
                high += 1
            first[row, order[row, rank]], beyond[row, order[row, rank]] = low, high


@kernel()
def _count_matches(
    order: np.ndarray,
    first: np.ndarray,
    beyond: np.ndarray,
    m: int,
    shorter: np.ndarray,
    longer: np.ndarray,
) -> None:
    """Compare every template with a machine word's worth of others at once.

    Bit b of close[t] says that the value at time start + b is close to the one at t. So templates
    match where close[t], close[t + 1] >> 1, close[t + 2] >> 2 … all have that bit.
    """
    length, stride, one = order.shape[1], WORD - m, np.uint64(1)
    own_bits = (one << np.uint64(stride)) - one  # the other m overlap with the next word
    below_rank = np.zeros(length + 1, np.uint64)
    close = np.zeros(length + m, np.uint64)
    agree = np.zeros(length, np.uint64)
    for row in range(len(order)):
        for start in range(0, length, stride):
            bits = np.uint64(0)
            for rank in range(length):
                bit = np.uint64(order[row, rank] - start)  # an earlier time wraps around
                bits |= np.uint64(bit < WORD) << (bit % np.uint64(WORD))
                below_rank[rank + 1] = bits
            for t in range(length):
                close[t] = below_rank[beyond[row, t]] ^ below_rank[first[row, t]]
                agree[t] = close[t] & own_bits
            for delay in range(1, m):
                later = close[delay:]
                for t in range(length):
                    agree[t] &= later[t] >> np.uint64(delay)
            later = close[m:]
            for t in range(length):
                shorter[row, t] += _count_bits(agree[t])
                longer[row, t] += _count_bits(agree[t] & (later[t] >> np.uint64(m)))


def _emit_count_bits(typing_context: Any, word: Any) -> Any:
    """The processor's own instruction, which Numba does not offer by name."""
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_emit_count_bits)
