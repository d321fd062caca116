// `loop`, `while` and `for` become one form of loop, each with its own `LoopMerge`.
//
// A `for` over a range or an array becomes the counted loop that a GLSL programmer would write,
// which drivers know how to unroll. What makes that hard is that Rust's ranges never overflow, even
// at the edge of their type.
#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "frontend/patterns/parts.h"
#include "frontend/values/fold.h"
#include "middle/thir/lowering.h"

namespace gpuc::thir {
namespace {

/// The type that counts the turns over a range of this one. It can hold any step.
TypeId unsigned_type(TypeId integer) {
  if (integer == ty::kUsize || integer == ty::kIsize) return ty::kUsize;
  return Types::bits(integer) == 64 ? ty::kU64 : ty::kU32;
}

/// A value that can be read any number of times.
struct Term {
  ConstId constant;
  VariableId variable;
  explicit operator bool() const { return constant || variable; }
};

/// `first`, `first + stride`, `first + 2 * stride`, ..., or with `-` if it descends. The arithmetic
/// is unsigned and wraps, which gives the right bits for every item that the loop reaches.
struct Progression {
  Term first;
  Term stride;
  bool descends = false;
};

}  // namespace

/// Lowers one `for`. Where no step can overflow, the counter holds the item itself:
///
///     let mut counter = low;
///     loop { break unless counter < high; let item = counter; ... } step { counter += 1 }
///
/// Any other chain of adaptors over a range or an array is an arithmetic progression, whose length
/// is worked out before the loop. The counter then counts turns from 0.
class ForLoop {
 public:
  ForLoop(Lowering& lowering, const Lowering::Site& at, const ast::For& written)
      : in_(lowering),
        cx_(lowering.cx_),
        at_(at),
        written_(written),
        span_(lowering.program_[written.iterable].span),
        iteration_(std::get<meaning::Iteration>(lowering.body_[at.id].meaning)),
        adaptors_(lowering.body_.adaptors[iteration_.adaptors]) {}

  ExprId lower();

 private:
  using Over = meaning::Iteration::Over;

  void evaluate_head();
  void evaluate_collection();
  bool count_items();
  void count_turns();
  ExprId has_items();
  Term number_of_turns();
  void adapt(const Adaptor& adaptor, Term step);
  void bind(ast::PatId pattern, size_t adaptors);
  ExprId item(size_t adaptors);
  ExprId source_item();
  ExprId position(const Progression& progression, TypeId type);
  size_t progression_of(size_t adaptors) const;

  TypeId type_of(Term term) const;
  ExprId read(Term term);
  Term number(TypeId type, uint64_t value) { return {cx_.constants.scalar(type, value), {}}; }
  bool is(Term term, uint64_t value) const;
  scalar::Wide value_of(Term constant) const;
  Term keep(std::string_view name, ExprId value);
  ExprId binary(BinaryOp op, ExprId left, ExprId right);
  ExprId cast(ExprId value, TypeId type);
  Term compute(std::string_view name, BinaryOp op, Term left, Term right);
  Term convert(std::string_view name, Term value, TypeId type);
  ExprId advance(BinaryOp op, Term stride);

  Lowering& in_;
  Context& cx_;
  const Lowering::Site& at_;
  const ast::For& written_;
  const Span span_;
  const meaning::Iteration& iteration_;
  const std::span<const Adaptor> adaptors_;

  /// The range; or the indices of the collection. `high_` is none for `low..`.
  Term low_;
  Term high_;
  bool inclusive_ = false;
  /// The array, or the reference to the array or slice.
  Term collection_;
  /// By adaptor: the argument of a `step_by`.
  std::vector<Term> steps_;

  /// The source's, then one for each `enumerate`.
  std::vector<Progression> progressions_;
  /// The number of the last turn, which unlike their count always fits. None if there is no end.
  Term last_turn_;

  Term counter_;
  ExprId test_;
  ExprId step_;
};

ExprId ForLoop::lower() {
  const size_t before = in_.pending_.size();
  evaluate_head();
  if (!count_items()) count_turns();

  const Lowering::OpenLoop loop = in_.open_loop(at_, written_.head, LoopKind::For);
  in_.out_.scopes[loop.scope].merge->is_finite = bool(high_);
  const size_t inside = in_.pending_.size();
  if (test_) in_.pending_.push_back(in_.add(ty::kUnit, span_, BreakUnless{loop.scope, test_}));
  bind(written_.pattern, adaptors_.size());
  const ExprId body = in_.after_pending(inside, in_.lower(written_.body));
  in_.close_loop(loop);
  return in_.after_pending(before, in_.add(at_, Loop{loop.scope, body, step_}));
}

void ForLoop::evaluate_head() {
  if (iteration_.over == Over::Range) {
    const auto& range = std::get<ast::Range>(in_.program_[iteration_.source].kind);
    const auto end = [&](std::string_view name, ast::ExprId written) {
      const ExprId value = in_.lower(written);
      const Lowering::Site typed{written, cx_.types.arguments(in_.body_[iteration_.source].type)[0],
                                 span_};
      return keep(name, in_.type_of(value) == typed.type ? value : in_.as_value(typed, value));
    };
    low_ = end("start", range.low);
    if (range.high) high_ = end("end", range.high);
    inclusive_ = range.inclusive;
  } else {
    evaluate_collection();
  }
  for (const Adaptor& adaptor : adaptors_) {
    const bool has_step = adaptor.kind == Adaptor::Kind::StepBy;
    steps_.push_back(has_step ? keep("step", in_.lower(adaptor.step)) : Term());
    if (!is(steps_.back(), 0)) continue;
    cx_.diagnostics
        .report(Code::would_panic, in_.program_[adaptor.step].span, "`step_by(0)` would panic")
        .here("a step must be at least 1");
    in_.failed_ = true;
    steps_.back() = number(ty::kUsize, 1);
  }
}

void ForLoop::evaluate_collection() {
  collection_ = keep("items", in_.lower(iteration_.source));
  const TypeId type = type_of(collection_);
  const TypeId items = iteration_.over == Over::Values ? type : cx_.types[type].element;
  low_ = number(ty::kUsize, 0);
  if (cx_.types.kind(items) != TypeKind::Array) {
    const auto arguments = [&] { return in_.out_.expr_lists.add({read(collection_)}); };
    high_ = keep("length",
                 in_.add_use(ty::kUsize, span_, type, Template::Use::Kind::Length, arguments));
  } else if (const TypeId length = cx_.types.arguments(items)[1];
             cx_.types.kind(length) != TypeKind::Value) {
    high_ = keep("length", in_.generic_constant(ty::kUsize, span_, length));
  } else {
    high_ = number(ty::kUsize, cx_.types[items].count);
  }
}

/// Sets up a counter that runs over the items themselves, if it is sure not to overflow.
bool ForLoop::count_items() {
  const TypeId type = type_of(low_);
  Term stride = number(type, 1);
  bool descends = false;
  if (adaptors_.size() > 1) return false;
  if (!adaptors_.empty()) {
    descends = adaptors_[0].kind == Adaptor::Kind::Rev;
    if (steps_[0].constant && value_of(steps_[0]) <= scalar::max_of(type)) {
      stride = number(type, value_of(steps_[0]));
    } else if (!descends) {
      return false;
    }
  }
  if (descends) {
    if (inclusive_ && !(low_.constant && value_of(low_) > scalar::min_of(type))) return false;
  } else if (high_) {
    const scalar::Wide high = high_.constant ? value_of(high_) : scalar::max_of(type);
    if (high - (inclusive_ ? 0 : 1) + value_of(stride) > scalar::max_of(type)) return false;
  }

  counter_.variable = in_.declare("counter", read(descends ? high_ : low_), true);
  const BinaryOp upward = inclusive_ ? BinaryOp::Le : BinaryOp::Lt;
  const BinaryOp downward = inclusive_ ? BinaryOp::Ge : BinaryOp::Gt;
  if (high_) {
    const ExprId counter = read(counter_);
    test_ = binary(descends ? downward : upward, counter, read(descends ? low_ : high_));
  }
  step_ = advance(descends ? BinaryOp::Sub : BinaryOp::Add, stride);
  // Going down, the counter starts at the excluded end, and so stays one above the item.
  const Term offset = number(type, descends && !inclusive_ ? -1 : 0);
  progressions_.push_back({offset, number(type, 1)});
  return true;
}

void ForLoop::count_turns() {
  const TypeId range = type_of(low_);
  const TypeId type = unsigned_type(range);
  const Term one = number(type, 1);
  progressions_.push_back({convert("first", low_, type), one});
  if (high_) {
    Term distance = compute("distance", BinaryOp::Sub, high_, low_);
    if (Types::is_narrow(range)) {
      distance = convert("distance", distance, Types::integer(Types::bits(range), false));
    }
    last_turn_ = convert("distance", distance, type);
  }
  const bool only_length_matters = std::ranges::none_of(adaptors_, [](const Adaptor& adaptor) {
    return adaptor.kind == Adaptor::Kind::Rev || adaptor.kind == Adaptor::Kind::StepBy;
  });
  // `items.iter().enumerate()` is common enough to go without the arithmetic.
  Term turns = collection_ && only_length_matters ? high_ : Term();
  if (high_ && !inclusive_ && !turns) last_turn_ = compute("last", BinaryOp::Sub, last_turn_, one);
  for (size_t i = 0; i < adaptors_.size(); ++i) adapt(adaptors_[i], steps_[i]);

  counter_.variable = in_.declare("turn", read(number(type, 0)), true);
  step_ = advance(BinaryOp::Add, one);
  if (!high_) return;

  // Only `MIN..=MAX` has more turns than its type can count.
  const bool may_be_whole =
      inclusive_ && (!low_.constant || value_of(low_) == scalar::min_of(range)) &&
      (!high_.constant || value_of(high_) == scalar::max_of(range)) &&
      std::ranges::none_of(steps_, [&](Term step) { return step.constant && !is(step, 1); });
  if (may_be_whole) {
    const Term more{{}, in_.declare("more", has_items(), true)};
    test_ = read(more);
    const ExprId turn = read(counter_);
    const Assign look_ahead{read(more), binary(BinaryOp::Ne, turn, read(last_turn_))};
    const auto both = in_.out_.expr_lists.add({in_.add(ty::kUnit, span_, look_ahead), step_});
    step_ = in_.add(ty::kUnit, span_, Block{both, {}});
    return;
  }
  if (!turns) turns = number_of_turns();
  const ExprId turn = read(counter_);
  test_ = binary(BinaryOp::Lt, turn, read(turns));
}

ExprId ForLoop::has_items() {
  const BinaryOp order = inclusive_ ? BinaryOp::Le : BinaryOp::Lt;
  if (low_.constant && high_.constant) return read(compute("any", order, low_, high_));
  if (inclusive_ && low_.constant && value_of(low_) == scalar::min_of(type_of(low_))) {
    return in_.literal(Constants::kTrue, span_);
  }
  const ExprId low = read(low_);
  return binary(order, low, read(high_));
}

/// An empty range gives 0 by a product, as a branch would add a construct that the user never
/// wrote.
Term ForLoop::number_of_turns() {
  const TypeId type = type_of(last_turn_);
  const Term one = number(type, 1);
  const Term any = keep("has_items", has_items());
  if (any.constant) {
    return is(any, 0) ? number(type, 0) : compute("turns", BinaryOp::Add, last_turn_, one);
  }
  const ExprId last = read(last_turn_);
  const ExprId if_any = binary(BinaryOp::Add, last, read(one));
  return keep("turns", binary(BinaryOp::Mul, if_any, cast(read(any), type)));
}

void ForLoop::adapt(const Adaptor& adaptor, Term step) {
  const TypeId type = type_of(progressions_.front().first);
  switch (adaptor.kind) {
    case Adaptor::Kind::Rev:
      for (Progression& each : progressions_) {
        const Term length = compute("distance", BinaryOp::Mul, last_turn_, each.stride);
        const BinaryOp onward = each.descends ? BinaryOp::Sub : BinaryOp::Add;
        each = {compute("first", onward, each.first, length), each.stride, !each.descends};
      }
      break;
    case Adaptor::Kind::StepBy:
      // A step of 0 divides by zero here, so it panics where Rust does.
      step = convert("step", step, type);
      if (last_turn_) {
        last_turn_ = compute("last_turn", BinaryOp::Div, last_turn_, step);
      } else {
        compute("steps_in_one", BinaryOp::Div, number(type, 1), step);
      }
      for (Progression& each : progressions_) {
        each.stride = compute("stride", BinaryOp::Mul, each.stride, step);
      }
      break;
    case Adaptor::Kind::Enumerate:
      progressions_.push_back({number(type, 0), number(type, 1)});
      break;
    case Adaptor::Kind::Copied: break;
  }
}

/// Binds the item that the first `adaptors` give. A pattern that takes a pair from `enumerate`
/// apart gets the halves one by one, so that the counter stays in plain sight.
void ForLoop::bind(ast::PatId pattern, size_t adaptors) {
  const ast::Pat& written = in_.program_[pattern];
  if (std::holds_alternative<ast::WildPat>(written.kind)) return;
  const auto let = [&](ast::PatId part, ExprId value) {
    const Let binding{in_.lower_pattern(part), value};
    in_.pending_.push_back(in_.add(ty::kUnit, in_.program_[part].span, binding));
  };
  const size_t progression = progression_of(adaptors);
  if (progression == 0 || !std::holds_alternative<ast::TuplePat>(written.kind)) {
    let(pattern, item(adaptors));
    return;
  }
  while (adaptors_[adaptors - 1].kind != Adaptor::Kind::Enumerate) --adaptors;
  for_each_subpattern(in_.program_, in_.body_, pattern, in_.body_[pattern].type, in_.cx_.types,
                      [&](uint32_t half, ast::PatId part) {
                        if (half == 0) {
                          let(part, position(progressions_[progression], ty::kUsize));
                        } else {
                          bind(part, adaptors - 1);
                        }
                      });
}

size_t ForLoop::progression_of(size_t adaptors) const {
  return std::ranges::count(adaptors_.first(adaptors), Adaptor::Kind::Enumerate, &Adaptor::kind);
}

ExprId ForLoop::item(size_t adaptors) {
  ExprId value = source_item();
  for (const Adaptor& adaptor : adaptors_.first(adaptors)) {
    if (adaptor.kind != Adaptor::Kind::Copied) continue;
    const Lowering::Site copy{{}, cx_.types[in_.type_of(value)].element, span_};
    value = in_.as_value(copy, in_.add(copy, Deref{value}));
  }
  for (size_t i = 1; i <= progression_of(adaptors); ++i) {
    const TypeId halves[] = {ty::kUsize, in_.type_of(value)};
    const auto pair = in_.out_.expr_lists.add({position(progressions_[i], ty::kUsize), value});
    value = in_.add(cx_.types.tuple(halves), span_, Construct{pair});
  }
  return value;
}

ExprId ForLoop::source_item() {
  const ExprId index = position(progressions_.front(), type_of(low_));
  if (!collection_) return index;
  const Type outer = cx_.types[type_of(collection_)];
  ExprId items = read(collection_);
  if (iteration_.over == Over::References) items = in_.add(outer.element, span_, Deref{items});
  const TypeId element = cx_.types[in_.type_of(items)].element;
  const ExprId place = in_.add(element, span_, Index{items, index, true});
  if (iteration_.over == Over::Values) {
    // A `ref mut` in the pattern must not reach into the collection.
    return in_.as_value({{}, element, span_}, place);
  }
  return in_.add(cx_.types.reference(element, outer.is_mutable), span_, Borrow{place});
}

/// Where a progression stands in this turn.
ExprId ForLoop::position(const Progression& progression, TypeId type) {
  const TypeId counted = type_of(counter_);
  ExprId value = read(counter_);
  if (!is(progression.stride, 1)) value = binary(BinaryOp::Mul, value, read(progression.stride));
  if (progression.descends) {
    value = binary(BinaryOp::Sub, read(progression.first), value);
  } else if (progression.first.constant == number(counted, -1).constant) {
    value = binary(BinaryOp::Sub, value, read(number(counted, 1)));
  } else if (!is(progression.first, 0)) {
    value = binary(BinaryOp::Add, read(progression.first), value);
  } else if (is(progression.stride, 1) && type == counted && !collection_) {
    return in_.as_value({{}, type, span_}, value);  // nor must it reach the counter
  }
  return cast(value, type);
}

TypeId ForLoop::type_of(Term term) const {
  return term.constant ? cx_.constants[term.constant].type : in_.out_.variables[term.variable].type;
}

ExprId ForLoop::read(Term term) {
  return term.constant ? in_.literal(term.constant, span_) : in_.use(term.variable, span_);
}

bool ForLoop::is(Term term, uint64_t value) const {
  return term.constant && cx_.constants[term.constant].bits == value;
}

scalar::Wide ForLoop::value_of(Term constant) const {
  return scalar::value_of(type_of(constant), cx_.constants[constant.constant].bits);
}

/// Evaluates an expression once, before the loop. It must be the newest node.
Term ForLoop::keep(std::string_view name, ExprId value) {
  const auto* literal = std::get_if<Literal>(&in_.out_.exprs[value].node);
  if (literal == nullptr || cx_.constants.is_open(literal->value)) {
    return {{}, in_.declare(name, value)};
  }
  const Term term{literal->value, {}};
  in_.out_.exprs.resize(value.index);
  return term;
}

ExprId ForLoop::binary(BinaryOp op, ExprId left, ExprId right) {
  return in_.add(is_comparison(op) ? ty::kBool : in_.type_of(left), span_,
                 Binary{op, left, right, true});
}

ExprId ForLoop::cast(ExprId value, TypeId type) {
  return in_.type_of(value) == type ? value : in_.add(type, span_, Cast{value});
}

/// Arithmetic before the loop, done here and now where that is possible.
Term ForLoop::compute(std::string_view name, BinaryOp op, Term left, Term right) {
  if (left.constant && right.constant) {
    const TypeId result = is_comparison(op) ? ty::kBool : type_of(left);
    const Folder fold{cx_.types, cx_.constants};
    if (const ConstId value = fold.binary(op, left.constant, right.constant, result)) {
      return {value, {}};
    }
  }
  if (!is_comparison(op)) {
    const uint64_t neutral = op == BinaryOp::Mul || op == BinaryOp::Div ? 1 : 0;
    if (is(right, neutral)) return left;
    if (is(left, neutral) && (op == BinaryOp::Add || op == BinaryOp::Mul)) return right;
  }
  const ExprId first = read(left);
  return keep(name, binary(op, first, read(right)));
}

Term ForLoop::convert(std::string_view name, Term value, TypeId type) {
  if (type_of(value) == type) return value;
  if (value.constant) return {Folder{cx_.types, cx_.constants}.cast(value.constant, type), {}};
  return keep(name, cast(read(value), type));
}

ExprId ForLoop::advance(BinaryOp op, Term stride) {
  return in_.add(ty::kUnit, span_, CompoundAssign{op, read(counter_), read(stride)});
}

Lowering::OpenLoop Lowering::open_loop(const Site& at, ast::HeadId head, LoopKind kind) {
  constexpr std::string_view kKeywords[] = {"loop", "while", "for"};
  const std::string_view word = kKeywords[static_cast<size_t>(kind)];
  const ast::Name label = program_[head].label;
  // The span of a loop in parentheses starts at the parenthesis.
  const size_t offset = cx_.sources.text(at.span).find(word);
  const uint32_t begin = at.span.begin + (offset == std::string_view::npos ? 0 : offset);
  const Span keyword{label ? label.span.begin : begin, begin + static_cast<uint32_t>(word.size())};

  if (++loop_depth_ > limits::kLoopDepth && !std::exchange(failed_, true)) {
    cx_.diagnostics
        .report(Code::limit_exceeded, keyword,
                fmt::format("loops are nested more than {} deep", limits::kLoopDepth))
        .help("move the inner loops into a function");
  }
  const auto found = typed_.loops.find(at.id);
  const LoopAttributes attributes = found == typed_.loops.end() ? LoopAttributes() : found->second;
  const bool outer = maximal_reconvergence_;
  maximal_reconvergence_ = outer || attributes.maximal_reconvergence;
  const LoopMerge merge{kind, keyword, attributes.unroll, maximal_reconvergence_};
  return {open_scope(at.id, label, merge), outer};
}

void Lowering::close_loop(const OpenLoop& loop) {
  scopes_.pop_back();
  --loop_depth_;
  maximal_reconvergence_ = loop.outer_reconvergence;
}

ExprId Lowering::lower_loop(const Site& at, const ast::Loop& loop) {
  const OpenLoop open = open_loop(at, loop.head, LoopKind::Loop);
  const ExprId body = lower(loop.body);
  close_loop(open);
  return add(at, Loop{open.scope, body});
}

ExprId Lowering::lower_while(const Site& at, const ast::While& loop) {
  const OpenLoop open = open_loop(at, loop.head, LoopKind::While);
  const size_t mark = pending_.size();
  const ExprId condition = lower(loop.condition);
  pending_.push_back(
      add(ty::kUnit, out_.exprs[condition].span, BreakUnless{open.scope, condition}));
  const ExprId body = after_pending(mark, lower(loop.body));
  close_loop(open);
  return add(at, Loop{open.scope, body});
}

ExprId Lowering::lower_for(const Site& at, const ast::For& loop) {
  const auto* start = std::get_if<meaning::Instance>(&body_[at.id].meaning);
  if (start == nullptr) return ForLoop(*this, at, loop).lower();
  const ExprId items =
      add_use(ty::kUnit, program_[loop.iterable].span, start->item, Template::Use::Kind::Call,
              [&] { return lower_all(loop.iterable, {}); });
  const OpenLoop open = open_loop(at, loop.head, LoopKind::For);
  const Span span = program_[loop.pattern].span;
  const VariableId item = out_.variables.add({"item", body_[loop.pattern].type, span});
  const size_t mark = pending_.size();
  pending_.push_back(add(ty::kUnit, span, Let{lower_pattern(loop.pattern), use(item, span)}));
  const ExprId body = after_pending(mark, lower(loop.body));
  close_loop(open);
  return add(at, For{open.scope, items, item, body});
}

}  // namespace gpuc::thir
