#include "driver/explain/graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "driver/explain/layout.h"
#include "driver/explain/outline.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

using spirv::BlockId;
using GroupId = Diagram::GroupId;

/// Past these `dot` takes minutes, and nobody could read the result.
constexpr size_t kMostBlocks = 600;
constexpr size_t kMostBlocksInAll = 3000;
constexpr size_t kMostEdges = 1500;
constexpr uint32_t kDeepest = 40;

// The text is monospaced, so its size is known without measuring it.
constexpr double kColumn = 7.25;
constexpr double kRow = 16;
constexpr double kPadding = 8;
constexpr double kNarrowest = 116;
constexpr double kMargin = 10;
// web/graph.js draws the lanes by these two.
constexpr size_t kLanesInRow = 16;
constexpr double kLanePitch = 12;
constexpr size_t kExcerptColumns = 34;
constexpr size_t kMostTextsOfAKind = 5;
constexpr size_t kLongestText = 8 * kExcerptColumns;

/// `dot` takes time for each row of blocks that an arrow passes, and more than in proportion. If
/// the arrows pass more than these allow in all, the long ones become lines of text in their
/// blocks.
constexpr size_t kRowsPassedInAll = 400;
constexpr size_t kRowsPassedForEachBlock = 3;
constexpr size_t kRowsAlwaysPassed = 8;

// The weights of links.
constexpr int kSlack = 0;
constexpr int kAside = 1;
constexpr int kStraight = 4;

/// Both this and an arrow have a class of graph.css.
struct Row {
  std::string_view style;
  std::string text;
};

struct Card {
  BlockId block;
  std::string style;
  std::string role;
  std::vector<Row> rows;
  /// This is all of its code, if the rows leave some out.
  std::string title;
};

struct Arrow {
  BlockId from;
  BlockId to;
  /// Empty for one that only guides the layout.
  std::string style;
  std::string caption;
  /// It is laid out from its end to its start, as it points up.
  bool is_reversed = false;
};

struct Frame {
  std::string style;
  std::string caption;
};

/// Breaks a text into rows, at a space or else after a bracket where it can. Those after the first
/// are indented.
std::vector<std::string> wrapped(std::string_view text) {
  std::vector<std::string> rows;
  for (std::string indent; !text.empty(); indent = "  ") {
    size_t end = text.size();
    if (indent.size() + display_width(text) > kExcerptColumns) {
      const std::string cut = shortened(text, kExcerptColumns + 1 - indent.size());
      end = cut.size() - std::string_view("…").size();
      for (const std::string_view marks : {" ", "(["}) {
        const size_t gap = text.substr(0, end + (marks == " " ? 1 : 0)).find_last_of(marks);
        if (gap == std::string_view::npos || gap <= end / 3) continue;
        end = text[gap] == ' ' ? gap : gap + 1;
        break;
      }
    }
    rows.push_back(indent + std::string(text.substr(0, end)));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return rows;
}

Point towards(Point from, Point to, double distance) {
  const double length = std::max(std::hypot(to.x - from.x, to.y - from.y), 0.01);
  return {from.x + (to.x - from.x) * distance / length,
          from.y + (to.y - from.y) * distance / length};
}

/// `curve` runs from the tail to the tip.
std::string arrow_svg(std::span<const Point> curve) {
  const Point tip = curve.back();
  const Point base = towards(tip, curve[curve.size() - 3], 8);
  const Point wing = {(base.y - tip.y) * 0.45, (tip.x - base.x) * 0.45};
  std::string path = fmt::format("M{:.0f} {:.0f}C", curve[0].x, curve[0].y);
  for (const Point point : curve.subspan(1, curve.size() - 2)) {
    path += fmt::format("{:.0f} {:.0f} ", point.x, point.y);
  }
  return fmt::format(
      R"(<path d="{}{:.0f} {:.0f}"/><polygon points="{:.1f},{:.1f} {:.1f},{:.1f} {:.1f},{:.1f}"/>)",
      path, base.x, base.y, tip.x, tip.y, base.x + wing.x, base.y + wing.y, base.x - wing.x,
      base.y - wing.y);
}

std::string rectangle_svg(const Rectangle& place, int radius) {
  return fmt::format(R"(<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="{}"/>)",
                     place.corner.x, place.corner.y, place.width, place.height, radius);
}

std::string text_svg(std::string_view style, Point place, std::string_view text) {
  return fmt::format(R"(<text class="{}" x="{:.0f}" y="{:.0f}">{}</text>)", style, place.x, place.y,
                     escaped(text));
}

class GraphPainter {
 public:
  GraphPainter(const GraphRequest& request, const Source& source)
      : request_(request),
        module_(*request.module),
        function_(module_.functions[request.function]),
        marks_(*request.marks),
        source_(source),
        roles_(roles_of(module_, function_)),
        order_(spirv::branch_edges(function_), BlockId(0)),
        boxes_(function_.blocks.size(), kNoBox) {}

  /// What is to be laid out. Nothing if it is too much.
  std::optional<Diagram> describe() {
    if (function_.blocks.size() > kMostBlocks) return std::nullopt;
    if (request_.structure != nullptr) {
      add_sequence(request_.structure->body, {}, 0);
    } else {
      for (const BlockId block : function_.blocks.ids()) add_card(block, {});
    }
    for (const Card& card : cards_) add_arrows(card.block);
    if (is_too_deep_ || arrows_.size() > kMostEdges) return std::nullopt;
    write_out_long_arrows();
    for (size_t at = 0; at < cards_.size(); ++at) diagram_.boxes[at].place = size_of(cards_[at]);
    return std::move(diagram_);
  }

  Drawing paint(const Diagram& laid_out) const {
    std::string out = fmt::format(R"svg(<g transform="translate({0} {0})">)svg", kMargin);
    std::string captions;
    for (const GroupId group : laid_out.groups.ids()) {
      const Rectangle& place = laid_out.groups[group].place;
      const std::string start = fmt::format("\n<g class=\"frame {}\">", frames_[group].style);
      out += start + rectangle_svg(place, 10) + "</g>";
      captions +=
          start +
          text_svg("caption", {place.corner.x + 9, place.corner.y + 15}, frames_[group].caption) +
          "</g>";
    }
    for (size_t at = 0; at < arrows_.size(); ++at) {
      out += paint_arrow(arrows_[at], laid_out.links[at].curve);
    }
    out += captions;
    for (size_t at = 0; at < cards_.size(); ++at) {
      out += paint_card(cards_[at], laid_out.boxes[at].place);
    }
    return {out + "\n</g>", laid_out.bounds.width + 2 * kMargin,
            laid_out.bounds.height + 2 * kMargin};
  }

 private:
  static constexpr size_t kNoBox = SIZE_MAX;

  uint32_t label(BlockId block) const { return function_.blocks[block].label; }
  std::string name(BlockId block) const { return block_name(module_, label(block)); }

  // Boxes.

  GroupId add_frame(GroupId parent, std::string style, std::string caption) {
    frames_.add({std::move(style), std::move(caption)});
    return diagram_.groups.add({parent});
  }

  void add_sequence(const spirv::Sequence& sequence, GroupId group, uint32_t depth) {
    is_too_deep_ |= depth > kDeepest;
    // A selection's header comes just before it, and belongs in its frame.
    GroupId inner = group;
    const auto add_block = [&](const spirv::BlockNode& node) {
      const spirv::Block& block = function_.blocks[node.block];
      const std::string word(construct_word(block));
      inner =
          block.merge == nullptr || block.is_loop_header() ? group : add_frame(group, word, word);
      add_card(node.block, inner);
    };
    const auto add_selection = [&](const spirv::SelectionNode& node) {
      add_sequence(node.if_true, inner, depth + 1);
      add_sequence(node.if_false, inner, depth + 1);
    };
    const auto add_switch = [&](const spirv::SwitchNode& node) {
      for (const spirv::Case& entry : node.cases) add_sequence(entry.body, inner, depth + 1);
    };
    const auto add_loop = [&](const spirv::LoopNode& loop) {
      const std::string control = spirv::describe(loop.control);
      const GroupId frame =
          add_frame(group, marks_.involved.contains(label(loop.header)) ? "loop bad" : "loop",
                    control.empty() ? "loop" : "loop, " + control);
      add_sequence(loop.body, frame, depth + 1);
      if (loop.continuing.empty()) return;
      add_sequence(loop.continuing, add_frame(frame, "continuing", "continuing"), depth + 1);
    };
    for (const spirv::NodeId node : sequence) {
      std::visit(Overloaded{add_block, add_selection, add_switch, add_loop,
                            [&](const spirv::ExitNode& exit) { exits_.insert(exit.from); }},
                 request_.structure->nodes[node].kind);
    }
  }

  static void add_rows(Card& card, std::string_view style, std::vector<std::string> texts) {
    if (texts.size() > kMostTextsOfAKind) {
      if (card.title.empty()) card.title = fmt::to_string(fmt::join(texts, "\n"));
      const size_t first = kMostTextsOfAKind - 3;
      texts[first] = fmt::format("… {} more", texts.size() - kMostTextsOfAKind + 1);
      texts.erase(texts.begin() + first + 1, texts.end() - 2);
    }
    for (const std::string& text : texts) {
      for (std::string& row : wrapped(shortened(text, kLongestText)))
        card.rows.push_back({style, std::move(row)});
    }
  }

  void add_contents(Card& card) const {
    const spirv::Block& block = function_.blocks[card.block];
    std::vector<std::string> excerpts;
    for (Quote& quote : source_.quotes(module_, block.instructions, request_.spelling))
      excerpts.push_back(std::move(quote.text));
    add_rows(card, "code", std::move(excerpts));
    std::vector<std::string> sites;
    for (const spirv::Instruction* site : notable_sites(block)) {
      sites.push_back(printable(spirv::describe_site(module_, *site)));
    }
    add_rows(card, "site", std::move(sites));
    if (block.successors.empty() && !source_.is_assembly) {
      const spirv::Instruction& end = block.terminator();
      card.rows.push_back({"end", exit_word(module_, spirv::exit_kind(end.opcode), end)});
    }
  }

  void add_card(BlockId block, GroupId group) {
    Card card{block, "block", fmt::to_string(fmt::join(roles_[block], ", "))};
    add_contents(card);
    if (request_.structure != nullptr && request_.structure->places[block].leaves_early) {
      card.style += " early";
      card.role += card.role.empty() ? "early-exit path" : ", early exit";
    }
    if (!order_.reachable(block)) card.style += " unreached";
    if (marks_.involved.contains(label(block))) card.style += " involved";
    for (const auto& [notes, style] :
         {std::pair(&marks_.remarks, "remark"), {&marks_.errors, "error"}}) {
      const auto note = notes->find(label(block));
      if (note == notes->end()) continue;
      card.style += fmt::format(" has-{}", style);
      card.rows.push_back({style, note->second});
    }
    boxes_[block] = cards_.size();
    diagram_.boxes.push_back({group});
    cards_.push_back(std::move(card));
  }

  Rectangle size_of(const Card& card) const {
    size_t columns = display_width(name(card.block)) + 1 + display_width(card.role);
    for (const Row& row : card.rows) columns = std::max(columns, display_width(row.text));
    const size_t lane_rows = (request_.lanes + kLanesInRow - 1) / kLanesInRow;
    const double rows = 1 + card.rows.size() + lane_rows;
    const double for_lanes = kLanePitch * std::min(request_.lanes, kLanesInRow);
    const double width = std::max(columns * kColumn, for_lanes) + 2 * kPadding;
    return {{}, std::max(width, kNarrowest), rows * kRow + kPadding + 2};
  }

  std::string paint_card(const Card& card, const Rectangle& place) const {
    Point pen = {place.corner.x + kPadding, place.corner.y + kRow + 1};
    std::string out = fmt::format(
        "\n<g class=\"{}\" data-block=\"{}\" data-line=\"{}\">{}{}", card.style, label(card.block),
        line_list(source_.telling_lines(module_, function_.blocks[card.block].instructions)),
        rectangle_svg(place, 6), text_svg("name", pen, name(card.block)));
    if (!card.title.empty()) out += "<title>" + escaped(card.title) + "</title>";
    if (!card.role.empty())
      out += text_svg("role", {place.corner.x + place.width - kPadding, pen.y}, card.role);
    for (const Row& row : card.rows) {
      pen.y += kRow;
      out += text_svg(row.style, pen, row.text);
    }
    return out + "</g>";
  }

  // Arrows.

  void add_arrow(Arrow arrow, int weight) {
    if (boxes_[arrow.to] == kNoBox) return;
    if (!arrow.style.empty() && marks_.bad_edges.contains({label(arrow.from), label(arrow.to)}))
      arrow.style += " bad";
    const size_t from = boxes_[arrow.from];
    const size_t to = boxes_[arrow.to];
    diagram_.links.push_back(
        {arrow.is_reversed ? to : from, arrow.is_reversed ? from : to, weight});
    arrows_.push_back(std::move(arrow));
  }

  std::string caption_of(BlockId from, BlockId to) const {
    const spirv::Block& block = function_.blocks[from];
    if (block.successors.size() < 2) return "";
    const bool is_first = to == block.successors.front();
    if (block.terminator().opcode != spv::OpSwitch) return is_first ? "T" : "F";
    if (is_first) return "default";
    std::vector<uint64_t> values;
    for (const spirv::SwitchCase& entry : module_.cases_of(block.terminator())) {
      if (entry.label == label(to)) values.push_back(entry.value);
    }
    return shortened(fmt::to_string(fmt::join(values, ",")), 10);
  }

  /// The loop around a block of a structured function, if there is one.
  const spirv::LoopNode* loop_around(BlockId block) const {
    if (request_.structure == nullptr || !request_.structure->places[block].loop) return nullptr;
    return &request_.structure->loop(request_.structure->places[block].loop);
  }

  /// For a block that leaves a selection or a switch by another way, the merge that it passes by.
  BlockId selection_left_by(BlockId block) const {
    if (request_.structure == nullptr || !exits_.contains(block)) return {};
    const auto merge_of = Overloaded{[](const spirv::SelectionNode& node) { return node.merge; },
                                     [](const spirv::SwitchNode& node) { return node.merge; },
                                     [](const auto&) { return BlockId(); }};
    const spirv::NodeId around = request_.structure->construct_of(block);
    return around ? std::visit(merge_of, request_.structure->nodes[around].kind) : BlockId();
  }

  /// Unseen arrows keep each merge straight below the whole of its construct. The arrow that
  /// declares it goes round the frame, and must not pull it aside, or a long function would drift.
  void add_arrows(BlockId from) {
    const spirv::Block& block = function_.blocks[from];
    const spirv::LoopNode* loop = loop_around(from);
    for (const BlockId to : block.successors) {
      const bool is_back = loop != nullptr ? to == loop->header
                                           : order_.reachable(from) && order_.goes_back(from, to) &&
                                                 request_.structure == nullptr;
      const bool is_break = loop != nullptr && to == loop->merge;
      add_arrow({from, to,
                 is_back    ? "back"
                 : is_break ? "break"
                            : "branch",
                 caption_of(from, to), is_back},
                is_back || is_break ? kAside : kStraight);
      if (is_back && loop != nullptr) add_arrow({from, loop->merge}, kStraight);
    }
    if (const BlockId merge = selection_left_by(from)) add_arrow({from, merge}, kStraight);
    if (block.merge_block) add_arrow({from, block.merge_block, "merge"}, kSlack);
    if (block.continue_block && block.continue_block != from) {
      add_arrow({from, block.continue_block, "continue"}, kAside);
    }
  }

  /// This gives the rows of blocks that each arrow passes, as near as is known before the layout.
  std::vector<size_t> rows_passed() const {
    std::vector<Diagram::Link> links = diagram_.links;
    std::ranges::stable_sort(links, {}, &Diagram::Link::from);
    std::vector<size_t> rows(cards_.size(), 0);
    for (const Diagram::Link& link : links) {
      if (link.from < link.to) rows[link.to] = std::max(rows[link.to], rows[link.from] + 1);
    }
    std::vector<size_t> passed;
    passed.reserve(links.size());
    for (const Diagram::Link& link : diagram_.links)
      passed.push_back(std::max(rows[link.to], rows[link.from] + 1) - rows[link.from] - 1);
    return passed;
  }

  void write_out_long_arrows() {
    const std::vector<size_t> passed = rows_passed();
    const size_t all = std::accumulate(passed.begin(), passed.end(), size_t{0});
    if (all <= kRowsPassedInAll + kRowsPassedForEachBlock * cards_.size()) return;
    for (size_t at = passed.size(); at-- > 0;) {
      if (passed[at] <= kRowsAlwaysPassed) continue;
      const Arrow& arrow = arrows_[at];
      if (!arrow.style.empty()) {
        const std::string kind = arrow.style.substr(0, arrow.style.find(' '));
        cards_[boxes_[arrow.from]].rows.push_back(
            {arrow.style.ends_with("bad") ? "error" : "far",
             fmt::format("{} {} {}", arrow.caption.empty() ? kind : arrow.caption,
                         arrow.is_reversed ? "↑" : "↓", name(arrow.to))});
      }
      arrows_.erase(arrows_.begin() + static_cast<ptrdiff_t>(at));
      diagram_.links.erase(diagram_.links.begin() + static_cast<ptrdiff_t>(at));
    }
  }

  std::string paint_arrow(const Arrow& arrow, std::vector<Point> curve) const {
    if (arrow.style.empty() || curve.size() < 4) return "";
    if (arrow.is_reversed) std::ranges::reverse(curve);
    std::string out =
        fmt::format("\n<g class=\"edge {}\" data-from=\"{}\" data-to=\"{}\">{}", arrow.style,
                    label(arrow.from), label(arrow.to), arrow_svg(curve));
    if (!arrow.caption.empty()) {
      // The arrows of a switch begin close together, and end apart.
      const bool is_case = function_.blocks[arrow.from].terminator().opcode == spv::OpSwitch;
      const Point near = is_case ? towards(curve.back(), curve[curve.size() - 4], 12)
                                 : towards(curve[0], curve[3], 11);
      out += text_svg("caption", {near.x + 5, near.y + 4}, arrow.caption);
    }
    return out + "</g>";
  }

  const GraphRequest& request_;
  const spirv::Module& module_;
  const spirv::Function& function_;
  const Marks& marks_;
  const Source& source_;
  const Store<BlockId, std::vector<std::string>> roles_;
  const spirv::Dominators<BlockId> order_;

  /// Cards, arrows and frames go with the diagram's boxes, links and groups, one for one.
  Diagram diagram_;
  std::vector<Card> cards_;
  std::vector<Arrow> arrows_;
  Store<GroupId, Frame> frames_;
  Store<BlockId, size_t> boxes_;
  std::set<BlockId> exits_;
  bool is_too_deep_ = false;
};

}  // namespace

std::vector<Drawing> draw_graphs(std::span<const GraphRequest> requests, const Source& source,
                                 const std::string& dot) {
  std::vector<std::pair<size_t, GraphPainter>> painters;
  std::vector<Diagram> diagrams;
  size_t blocks = 0;
  for (size_t at = 0; at < requests.size() && blocks < kMostBlocksInAll; ++at) {
    GraphPainter painter(requests[at], source);
    if (std::optional<Diagram> diagram = painter.describe()) {
      blocks += diagram->boxes.size();
      diagrams.push_back(std::move(*diagram));
      painters.emplace_back(at, std::move(painter));
    }
  }
  lay_out(diagrams, dot);
  std::vector<Drawing> drawings(requests.size());
  for (size_t at = 0; at < painters.size(); ++at) {
    drawings[painters[at].first] = painters[at].second.paint(diagrams[at]);
  }
  return drawings;
}

Drawing draw_legend() {
  Drawing legend{.width = kMargin, .height = 24};
  const auto add = [&](std::string_view style, const std::string& sample,
                       std::string_view meaning) {
    legend.elements += fmt::format("\n<g class=\"{}\">{}</g>{}", style, sample,
                                   text_svg("key", {legend.width + 31, 16}, meaning));
    legend.width += 45 + meaning.size() * 7.0;
  };
  for (const auto& [style, meaning] : {std::pair("edge break", "break"),
                                       {"edge back", "back edge"},
                                       {"edge merge", "declared merge"},
                                       {"edge continue", "continue target"}}) {
    const double x = legend.width;
    add(style, arrow_svg(std::array<Point, 4>{{{x, 12}, {x + 6, 12}, {x + 12, 12}, {x + 26, 12}}}),
        meaning);
  }
  add("block early", rectangle_svg({{legend.width + 4, 5}, 22, 14}, 4), "early exit");
  return legend;
}

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += c;
    }
  }
  return out;
}

std::string line_list(std::span<const LineId> lines) {
  std::string list;
  for (const LineId line : lines) {
    if (line) list += fmt::format("{}{}", list.empty() ? "" : " ", line.index);
  }
  return list;
}

}  // namespace gpuc::explain
