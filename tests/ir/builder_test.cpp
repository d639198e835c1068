#include "ir/builder.hpp"
#include "ir/print.hpp"
#include "ir/sweep.hpp"
#include "ir/verify.hpp"
#include "support/error.hpp"

#include <gtest/gtest.h>

namespace whittle::ir {
namespace {

/// A function of two numbers and two booleans.
class BuilderTest : public ::testing::Test {
protected:
    std::string finish(Ref result) {
        b.emit(Op::ReturnValue, {}, {result});
        function.self = module.add(Op::Function, u32, {});
        sweep(module, function);
        verify(module, function);
        const std::string text = print(module, function);
        return text.substr(text.find('\n', text.find("%4 =")));
    }
    Ref number(std::uint64_t value) { return module.constant(u32, value); }
    Ref parameter(Ref type) { return b.declare(Op::FunctionParameter, type, {}, 0); }
    void leave_if(Ref condition, Label target) {
        b.begin_if(condition, false);
        b.jump(target);
        b.begin_else();
        b.end();
    }

    Module module;
    Function& function = module.functions.emplace_back();
    Builder b{module, function, nullptr, 0};
    Ref u32 = module.int_type(false);
    Ref x = parameter(u32);
    Ref y = parameter(u32);
    Ref p = parameter(module.bool_type());
    Ref q = parameter(module.bool_type());
};

TEST_F(BuilderTest, NumbersValuesWithinTheirRegionOnly) {
    const Ref sum = b.emit(Op::IAdd, u32, {x, y});
    b.begin_if(p, false);
    EXPECT_EQ(b.emit(Op::IAdd, u32, {y, x}), sum);
    const Ref inner = b.emit(Op::IMul, u32, {x, y});
    EXPECT_EQ(b.known(p), module.boolean(true));
    b.begin_else();
    EXPECT_NE(b.emit(Op::IMul, u32, {x, y}), inner);
    b.end();
    EXPECT_EQ(b.known(p), p);
    EXPECT_NE(b.emit(Op::ISub, u32, {x, y}), b.emit(Op::ISub, u32, {y, x}));
    EXPECT_EQ(b.emit(Op::IMul, u32, {number(6), number(7)}), number(42));
}

TEST_F(BuilderTest, PlacesAPhiOnlyWhereValuesDiffer) {
    const Var changed = b.make_var(u32);
    const Var same = b.make_var(u32);
    b.set(changed, x);
    b.set(same, y);
    b.begin_if(p, false);
    b.set(changed, number(1));
    b.set(same, y);
    b.begin_else();
    b.end();
    EXPECT_EQ(finish(b.emit(Op::IAdd, u32, {b.get(changed), b.get(same)})), R"(
  If %3
    Join
  Else
    Join
  End
  %5 = Phi u32 1u %1
  %6 = IAdd u32 %5 %2
  ReturnValue %6
)");
}

TEST_F(BuilderTest, RelaysAJumpPastALoopThroughAFlag) {
    const Var result = b.make_var(u32);
    b.set(result, x);
    const Label outer = b.begin_block();
    const Label loop = b.begin_loop(Refs{Ref::literal(0)}, {});
    leave_if(p, loop);
    leave_if(q, outer);
    b.begin_continue();
    b.repeat(module.boolean(true), false);
    b.end();
    b.set(result, y);
    b.end();
    EXPECT_EQ(finish(b.get(result)), R"(
  Switch 0u
  Case default
    Loop
      If %3
        Break Loop
      Else
        Join
      End
      If %4
        Break Loop
      Else
        Join
      End
      Next
    Continue
      Repeat true
    End
    %5 = Phi bool false true
    If %5
      Break Switch
    Else
      Join
    End
    Break Switch
  End
  %6 = Phi u32 %1 %2
  ReturnValue %6
)");
}

TEST_F(BuilderTest, ABlockThatNothingLeavesEarlyLeavesNoTrace) {
    const Var result = b.make_var(u32);
    const Label block = b.begin_block();
    b.set(result, y);
    b.jump(block);
    b.end();
    EXPECT_EQ(finish(b.get(result)), "\n  ReturnValue %2\n");
}

TEST_F(BuilderTest, TheVerifierRefusesAValueFromOneArm) {
    b.begin_if(p, false);
    const Ref sum = b.emit(Op::IAdd, u32, {x, y});
    b.begin_else();
    b.end();
    EXPECT_THROW(finish(sum), Error);
}

}  // namespace
}  // namespace whittle::ir
