"""Single-instruction operations on 64-bit words. Words are int64, like every other integer."""

import sys
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from populace.jit.decorator import kernel
from populace.jit.extend import call_llvm, element_address, intrinsic

_WORD = ir.IntType(64)
_UNARY = types.int64(types.int64)
_BINARY = types.int64(types.int64, types.int64)


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, sig, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return _UNARY, lambda context, builder, sig, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def shift_right(_: Any, word: Any, count: Any) -> Any:
    """`word >> count`, filling with zeros."""
    return _BINARY, lambda context, builder, sig, args: builder.lshr(*args)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    """The high and low words of an unsigned product. Unlike `*`, it may overflow."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        halves = builder.lshr(product, wide(64)), product
        return cgutils.pack_array(builder, [builder.trunc(half, _WORD) for half in halves])

    return types.UniTuple(types.int64, 2)(types.int64, types.int64), generate


@intrinsic
def wrapping_add(_: Any, a: Any, b: Any) -> Any:
    """`a + b` modulo 2**64. The compiler assumes that a plain `+` never overflows."""
    return _BINARY, lambda context, builder, sig, args: builder.add(*args)


@intrinsic
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression without a branch, for conditions that defy prediction."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    result = _.unify_types(types.unliteral(if_true), types.unliteral(if_false))
    return result(types.boolean, result, result), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]`. Any index is harmless."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        read, keep, of_data = map(cgutils.int32_t, (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, of_data)
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


def _has_fast_deposit(context: Any) -> bool:
    _, cpu, features = context.codegen().magic_tuple()
    # The first two Zen generations have the instruction, but take hundreds of cycles over it.
    return "+bmi2" in features.split(",") and cpu not in ("znver1", "znver2")


def _without_lowest(word: int, count: int) -> int:
    for _ in range(count):
        word &= wrapping_add(word, -1)
    return word


@intrinsic
def _skip_set_bits(_: Any, word: Any, count: Any) -> Any:
    """A word whose lowest set bit is the one that follows `count` others in `word`."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        if not _has_fast_deposit(context):
            return context.compile_internal(builder, _without_lowest, sig, args)
        chosen = builder.shl(_WORD(1), args[1])
        return call_llvm(builder, "llvm.x86.bmi.pdep.64", _WORD, chosen, args[0])

    return _BINARY, generate


@kernel(inline=True)
def nth_bit(word: int, rank: int) -> int:
    """The position of the set bit that has `rank` set bits below it."""
    position: int = lowest_bit(_skip_set_bits(word, rank))
    return position


@intrinsic
def load_word(_: Any, text: Any, at: Any) -> Any:
    """Eight bytes as a word, the first one lowest."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        word = builder.load(element_address(context, builder, sig, args, 8, _WORD), align=1)
        return word if sys.byteorder == "little" else builder.bswap(word)

    return types.int64(text, types.int64), generate


@intrinsic
def bit_length(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(args[0], cgutils.false_bit))

    return _UNARY, generate


@intrinsic
def float_bits(_: Any, number: Any) -> Any:
    """The bits of a float32, which rise with the number as long as it is not negative."""

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(32)), _WORD)

    return types.int64(types.float32), generate
