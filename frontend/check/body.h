// Infers the types in one body, as rustc does. One walk in the order of the text gives each node a
// type, which may hold variables. What cannot be decided on the spot (`a * b` with `b` unknown, a
// call with several forms) becomes an obligation, tried again whenever one of its variables is
// learnt. At the end, undecided literals take their usual types, and `finish` checks the rules that
// need final types.
//
// A `hint` is the type that the parent will coerce a value to, or none. Passing it down puts an
// error in the branch that has it, and lets `[]`, `if` and tuples coerce their parts.
#pragma once

#include <span>
#include <unordered_map>

#include "frontend/check/checker.h"
#include "frontend/check/final_checks.h"
#include "frontend/check/type_reader.h"

namespace gpuc::sema {

class BodyChecker {
 public:
  BodyChecker(Checker& checker, const Environment& environment, Body& body);
  BodyChecker(const BodyChecker&) = delete;

  void check_function(const TypedFunction& function);
  /// Without a `type`, the value may have any. `annotation` is optional.
  void check_constant(ast::ExprId value, TypeId type, ast::TypeId annotation);

 private:
  static constexpr uint32_t kNoField = UINT32_MAX;

  /// Why a type is expected, for a message.
  struct Reason {
    Span span;
    const char* text = "expected because of this";
  };

  /// The one type of all the branches of an `if` or `match`, or all the `break`s of a loop.
  struct Join {
    Ty type;
    Reason reason;
    bool is_reached = false;
    Ty result() const { return is_reached ? type : ty::kNever; }
  };

  /// A loop or labelled block around the place that is being checked.
  struct Breakable {
    enum class Kind : uint8_t { Block, Loop, While, For, Condition };
    Kind kind;
    ast::ExprId expr;
    ast::Name label;
    Join join;
    bool has_break = false;
  };

  /// What a path in an expression or pattern names.
  struct ValuePath {
    enum class Kind : uint8_t { Error, Local, Value, Item, Associated, OfTrait };
    Kind kind = Kind::Error;
    ast::Segment last;
    LocalId local;
    ConstId value;
    DefId item;
    Ty owner;  ///< of an `Associated`
  };

  /// A call of one of some functions. A method's receiver is its first argument.
  struct CallSite {
    ast::ExprId expr;
    ast::Segment name;
    Ty self;  ///< none for a free function
    ast::ExprId receiver;
    List<ast::ExprId> arguments;
    /// In `candidates_`. None among them stands for `T::from(T)`.
    List<DefId> candidates;
    /// The receiver is adjusted to `self`, and not an argument like the others as in `x.into()`.
    bool is_method = false;
    Ty result;
  };

  struct Operation {
    ast::ExprId expr;
    ast::BinaryOp op;
    ast::ExprId left;
    ast::ExprId right;
    Ty result;
  };
  /// `x.into()`, whose `self` and candidates are not known until its result is.
  struct Conversion {
    CallSite call;
  };
  struct Obligation {
    std::variant<Operation, CallSite, Conversion, Projection> goal;
    Span span;
    uint32_t round = 0;
    bool is_done = false;
  };

  /// A call whose generic arguments were not all known when it was checked.
  struct OpenCall {
    ast::ExprId expr;
    DefId function;
    Environment environment;
  };

  enum class BindingMode : uint8_t { Move, Ref, RefMut };
  /// What the variables of the pattern that is being checked are like.
  struct PatternState {
    size_t first_local = 0;  ///< in `Checker::locals`
    ast::ExprId scrutinee;   ///< optional
    bool is_parameter = false;
    bool is_behind_shared = false;  ///< inside a `&pattern`
    bool is_behind_mutable = false;
    /// Those that an earlier alternative has declared.
    std::unordered_map<Symbol, LocalId> shared;
  };

  // body.cpp: the walk, coercion and variables
  Ty infer(ast::ExprId id, Ty hint = {});
  /// Coerces it to `expected` unless that is none. Gives that type, or `!`.
  Ty check(ast::ExprId id, Ty expected, Reason reason);
  Ty check(ast::ExprId id, Ty expected) { return check(id, expected, Reason{}); }
  void coerce(ast::ExprId id, Ty from, Ty to, Reason reason);
  bool try_coerce(Ty from, Ty to, uint16_t& derefs);
  void check_branch(Join& join, ast::ExprId id);
  Join start_join(Ty hint);
  /// The last expression of a block, however nested, or else the expression itself.
  ast::ExprId value_of(ast::ExprId id) const;
  /// A variable in place of `!`, for a value that is kept.
  Ty inhabited(Ty type);
  void set_type(ast::ExprId id, Ty type) { expr_types_.at(id) = type; }
  Ty type_of(ast::ExprId id) const { return expr_types_[id]; }
  template <class Meaning>
  void set_meaning(ast::ExprId id, Meaning meaning) {
    body_.exprs.at(id).meaning.emplace<Meaning>(meaning);
  }
  Ty set_value(ast::ExprId id, ConstId value);
  /// Looks through the references around a checked expression, as `.` and `[]` do.
  Ty auto_deref(ast::ExprId id);
  Ty read_type(ast::TypeId type) { return reader(environment_).read(type); }
  TypeReader reader(const Environment& environment) { return {checker_, environment, inference_}; }
  Diagnostic& error(Code code, Span span, std::string message);
  /// For a fault that has been reported.
  Ty poison();
  bool is_error(Ty type) { return inference_.is(type, ty::kError); }
  uint32_t innermost_local(Symbol name) const;
  void push_local(Symbol name, LocalId local);
  void pop_locals(size_t count, uint32_t end_of_scope);

  // mismatch.cpp
  void report_mismatch(ast::ExprId id, Ty found, Ty expected, Reason reason);
  void offer_conversion(Diagnostic& diagnostic, ast::ExprId id, Ty found, Ty expected);

  // obligations.cpp
  void require(const Obligation& obligation);
  /// `span` is where the projections that have been put off since the last call were needed.
  void solve(Span span = {}) {
    if (!inference_.projections.empty() || !inference_.woken.empty()) solve_pending(span);
  }
  void solve_pending(Span span);
  void attempt(uint32_t index);
  bool try_projection(const Projection& projection, Span span);
  void force(uint32_t index, uint32_t depth);
  void force_variable(Ty type, uint32_t depth);
  /// The type with its outermost layer known, or at least that it is a scalar. Else an error.
  Ty structure(Ty type, ast::ExprId of);
  void solve_all();

  // expressions.cpp
  Ty infer_node(ast::ExprId id, const ast::Error& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::IntLit& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::FloatLit& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::BoolLit& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Borrow& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Underscore& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Cast& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Range& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Field& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::TupleField& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Index& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Tuple& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Array& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Repeat& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::StructLit& node, Ty hint);
  Ty field_type(TypeId type, uint32_t index, Span use);
  void report_unknown_field(Ty type, ast::Name name);
  /// A struct, vector or matrix, or `Error`.
  TypeId read_record_type(ast::TypeId written);
  /// The position of each field of a literal or pattern, which is `kNoField` after an error.
  template <class Field>
  List<uint32_t> place_fields(TypeId type, Nodes<Field> fields, bool has_rest, Span span) {
    scratch_names_.clear();
    for (const Field field : fields) scratch_names_.push_back(field.name);
    return place_names(type, scratch_names_, has_rest, span);
  }
  List<uint32_t> place_names(TypeId type, std::span<const ast::Name> written, bool has_rest,
                             Span span);
  /// Also records the positions as the literal's meaning.
  List<uint32_t> place_literal(ast::ExprId id, const ast::StructLit& node, TypeId type);
  Ty placed_type(TypeId type, List<uint32_t> positions, uint32_t index, ast::Name name);
  Join join_elements(Ty hint);
  bool is_tuple_struct(Ty type);
  /// Of a tuple, array or struct.
  uint32_t member_count(Ty type);
  Ty member_type(Ty type, uint32_t index, Span use);

  // paths.cpp
  Ty infer_node(ast::ExprId id, const ast::Path& node, Ty hint);
  LocalId plain_local(const ast::Path& path) const;
  ValuePath resolve(const ast::Path& path);
  ValuePath resolve_name(const ast::Segment& segment);
  ValuePath resolve_in(const Container& container, const ast::Segment& segment);
  void report_unknown_name(ast::Name name);
  /// Of a constant, a variant or a unit struct. None after an error.
  ConstId item_value(DefId id, Ty owner, ast::Name name);
  /// Those that are visible here. If all are private, that is reported and they are given.
  List<DefId> find_members(Ty type, ast::Name name);
  void report_unknown_member(Ty type, ast::Name name, bool is_method);
  void report_iterator(Span span);
  /// A function or a tuple struct.
  bool is_function(DefId id);
  /// Puts the `TypeId` in place of each of its types. False if one holds a variable still.
  bool make_known(Environment& environment);

  // operators.cpp
  Ty infer_node(ast::ExprId id, const ast::Unary& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Binary& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::CompoundAssign& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Assign& node, Ty hint);
  Ty infer_deref(ast::ExprId id, ast::ExprId operand);
  void infer_right(ast::BinaryOp op, Ty left, ast::ExprId right);
  Ty operate(Operation operation);
  /// None while an operand is unknown.
  Ty operation_result(const Operation& operation);
  Ty mixed_result(ast::BinaryOp op, Ty left, Ty right);
  bool try_operation(const Operation& operation);
  Ty report_operands(const Operation& operation, Ty left, Ty right);
  void note_assigned(ast::ExprId target);
  bool destructures(ast::ExprId target);
  void check_target(ast::ExprId target, Ty type);
  void check_targets(ast::ExprId target, List<ast::ExprId> parts, Ty type);
  void check_struct_target(ast::ExprId target, const ast::StructLit& node, TypeId type);

  // calls.cpp
  Ty infer_node(ast::ExprId id, const ast::Call& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::MethodCall& node, Ty hint);
  void report_not_callable(ast::ExprId callee);
  Ty call_item(CallSite& site, DefId item);
  Ty call_associated(CallSite& site);
  Ty call_of_trait(CallSite& site);
  Ty call_default(const CallSite& site, Ty type);
  Ty convert(CallSite& site, Ty target);
  Ty call_method(ast::ExprId id, const ast::MethodCall& node);
  /// None if it is not one.
  Ty call_built_in_method(CallSite& site);
  std::optional<meaning::Swizzle> swizzle_of(Ty type, std::string_view name);
  Ty call_range_method(ast::ExprId id, const ast::MethodCall& node);
  Ty construct(const CallSite& site, TypeId type);
  /// Checks the arguments of a call that has failed.
  Ty abandon(const CallSite& site);
  bool check_count(const CallSite& site, uint32_t expected, Span definition);

  // overloads.cpp
  Ty call(CallSite& site);
  /// Checks each argument that has not been, and gives the result.
  Ty apply(const CallSite& site, DefId function);
  void pass(const CallSite& site, uint32_t index, const ast::Param& written, Ty parameter);
  bool try_overloads(CallSite& site, bool is_forced);
  DefId prefer(const CallSite& site);
  void share_result(const CallSite& site);
  bool try_conversion(CallSite& site, bool is_forced);
  /// Inside a probe: the result, or none if the candidate does not fit.
  bool is_of_image(const CallSite& site);
  Ty fit(const CallSite& site, DefId function);
  std::optional<Environment> instantiate(const CallSite& site, DefId function, bool is_probe);
  ConstId read_constant_argument(const ast::GenericArg& argument, TypeId type);
  void close_call(const OpenCall& call);
  void collect_variables(const CallSite& site, std::vector<Ty>& found);
  void report_no_overload(const CallSite& site);
  std::string signature_of(DefId function) const;
  /// Of one that has been checked. A receiver's is less its references.
  Ty argument_type(const CallSite& site, uint32_t index);
  uint32_t argument_count(const CallSite& site) const;
  ast::ExprId argument(const CallSite& site, uint32_t index) const;

  // control_flow.cpp
  Ty infer_node(ast::ExprId id, const ast::Block& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::If& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Match& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Loop& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::While& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::For& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Break& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Continue& node, Ty hint);
  Ty infer_node(ast::ExprId id, const ast::Return& node, Ty hint);
  void check_statement(const ast::Stmt& statement);
  void check_let(const ast::Let& let);
  bool unpacks_references(const ast::Let& let);
  void check_break_value(size_t target, ast::ExprId value);
  void check_condition(ast::PatId pattern, ast::ExprId condition);
  /// The position in `breakables_` of what it leaves, or nothing after an error.
  std::optional<size_t> find_target(ast::ExprId jump, ast::Name label, std::string_view keyword);

  // iteration.cpp
  /// The type of the items.
  Ty check_iterable(ast::ExprId id, const ast::For& node);
  Ty check_range(ast::ExprId id, TypeSet allowed);
  Ty check_elements(meaning::Iteration& iteration, std::string_view method);

  // patterns.cpp
  /// Declares its variables. `scrutinee` is optional.
  void check_pattern(ast::PatId id, Ty type, ast::ExprId scrutinee);
  void check_subpattern(ast::PatId id, Ty type, BindingMode mode);
  Ty peel(ast::PatId id, Ty type, BindingMode& mode);
  Ty peel_aggregate(ast::PatId id, Ty type, BindingMode& mode, Ty own);
  bool expect_in_pattern(ast::PatId id, Ty given, Ty pattern);
  void report_pattern_type(ast::PatId id, Ty given, std::string_view pattern);
  void match_node(ast::PatId id, const ast::BindingPat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::ValuePat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::RangePat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::RefPat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::TuplePat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::ArrayPat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::TupleStructPat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::StructPat& node, Ty type, BindingMode mode);
  void match_node(ast::PatId id, const ast::OrPat& node, Ty type, BindingMode mode);
  void match_elements(ast::PatId id, List<ast::PatId> elements, Ty type, BindingMode mode);
  void declare_local(ast::PatId id, ast::Name name, Ty type, bool is_mutable, bool by_reference);
  Ty fresh_tuple(uint32_t count);
  Ty check_pattern_value(ast::ExprId value);
  /// False, after an error, if so many elements cannot stand for the members of the type.
  bool check_arity(Span span, Ty type, uint32_t written, bool has_rest);

  // finish.cpp
  void finish();
  void write_types();
  void take_note(ast::ExprId id, const ExprInfo& info);
  TypeId final_type(Ty type, Span span, ast::Name variable);

  Checker& checker_;
  const Tree tree_;
  Names& names_;
  Types& types_;
  Body& body_;
  Environment environment_;
  Inference inference_;

  NodeTable<ast::ExprId, Ty> expr_types_;
  NodeTable<ast::PatId, Ty> pat_types_;
  Store<LocalId, Ty> local_types_;
  /// Where this body's variables start in `Checker::locals`.
  size_t first_local_;
  PatternState pattern_;
  std::vector<Breakable> breakables_;
  /// None in a constant.
  Ty result_;
  Reason result_reason_;
  /// Of the innermost `check`.
  Reason hint_reason_;
  bool is_const_ = false;
  /// Text was skipped here, which may have declared a variable.
  bool has_gaps_ = false;
  /// Nothing after the expression that is being checked can run.
  bool diverges_ = false;
  uint32_t errors_before_;

  std::deque<Obligation> obligations_;
  bool is_solving_ = false;
  ListPool<DefId> candidates_;
  std::vector<DefId> scratch_defs_;
  std::vector<Ty> scratch_types_;
  std::vector<ast::Name> scratch_names_;
  /// Of the tuples that are being checked.
  std::vector<Ty> member_stack_;
  std::vector<OpenCall> open_calls_;
  std::vector<std::pair<Ty, Ty>> generic_defaults_;
  std::vector<ast::ExprId> default_calls_;
  Writes writes_;
};

}  // namespace gpuc::sema
