#include "probes/outline.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>

namespace weir::probes {
namespace {

struct Token {
  std::string_view text;
  std::size_t line = 0;

  bool is_any_of(std::initializer_list<std::string_view> words) const {
    return std::ranges::find(words, text) != words.end();
  }
};

// The length up to the first `closer` that has no backslash before it.
std::size_t length_up_to(std::string_view text, char closer) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != closer) at += text[at] == '\\' ? 2U : 1U;
  return at;
}

std::size_t length_through(std::string_view text, std::string_view closer) {
  return std::min(text.find(closer, 2), text.size()) + closer.size();
}

// Of the word, literal, comment, directive or single character that the text starts with.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("//") || text[0] == '#') return length_up_to(text, '\n');
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (text[0] == '"' || text[0] == '\'') return length_up_to(text, text[0]) + 1;
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  const auto in_word = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || (is_number && c == '\'');
  };
  const auto word =
      static_cast<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin());
  if (word == 0) return 1;
  if (!text.substr(word - 1).starts_with("R\"")) return word;
  const std::string_view delimiter = text.substr(word + 1, text.find('(') - word - 1);
  return length_through(text, std::string(")").append(delimiter).append("\""));
}

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  for (std::size_t line = 1; !source.empty();) {
    const std::string_view text = source.substr(0, token_length(source));
    const bool is_code = std::isspace(static_cast<unsigned char>(text[0])) == 0 && text[0] != '#' &&
                         !text.starts_with("//") && !text.starts_with("/*");
    if (is_code) tokens.push_back({text, line});
    line += static_cast<std::size_t>(std::ranges::count(text, '\n'));
    source.remove_prefix(text.size());
  }
  return tokens;
}

class OutlineReader {
 public:
  explicit OutlineReader(std::string_view source) : tokens_(tokens_of(source)) {
    outline_.lines.resize(static_cast<std::size_t>(std::ranges::count(source, '\n')) + 2);
  }

  Outline read() && {
    while (next_ < tokens_.size()) read_scope({});
    return std::move(outline_);
  }

 private:
  // What stands between two braces, or the whole file.
  struct Scope {
    // None in a namespace or a class.
    std::optional<std::size_t> body;
    // The passage before the opening brace.
    std::optional<std::size_t> entry;
    // The last passage that cannot be skipped on the way here.
    std::optional<std::size_t> unavoidable = entry;
    std::optional<std::size_t> passage;
    // Of parentheses and initializers.
    int depth = 0;
    bool in_condition = false;
    // The next statement, or this one, is that of a branch or a loop.
    bool in_branch = false;
    bool in_type_or_namespace_head = false;
    std::optional<std::size_t> introducer_line;
  };

  void read_scope(Scope scope) {
    while (next_ < tokens_.size()) {
      const Token& token = tokens_[next_++];
      if (scope.body && !outline_.lines[token.line].body)
        outline_.lines[token.line].body = scope.body;
      if (token.text == "}" && scope.depth == 0) return;
      if (token.text == "{" && opens_statements()) {
        read_braces(scope, token);
      } else {
        read_token(scope, token);
      }
    }
  }

  // As opposed to an initializer.
  bool opens_statements() const {
    if (next_ < 2 || tokens_[next_ - 2].is_any_of({")", "else"})) return true;
    if (next_ < tokens_.size() && tokens_[next_].text == ".") return false;
    int depth = 1;
    for (std::size_t at = next_; at < tokens_.size() && depth > 0; ++at) {
      if (tokens_[at].text == ";") return true;
      depth += (tokens_[at].text == "{" ? 1 : 0) - (tokens_[at].text == "}" ? 1 : 0);
    }
    return false;
  }

  void read_braces(Scope& scope, const Token& brace) {
    const bool is_lambda = scope.introducer_line.has_value();
    if (scope.in_type_or_namespace_head && !scope.body) {
      read_scope({});
    } else if (is_lambda || !scope.body) {
      const std::size_t body = outline_.bodies.size();
      outline_.bodies.push_back({.written_in = scope.body});
      for (auto line = scope.introducer_line.value_or(brace.line); line <= brace.line; ++line)
        outline_.lines[line].body = body;
      read_scope({.body = body});
    } else {
      read_scope({.body = scope.body, .entry = scope.passage ? scope.passage : scope.unavoidable});
      if (scope.depth == 0) end_passage(scope, false);
    }
    scope.in_type_or_namespace_head = false;
    scope.introducer_line.reset();
  }

  void read_token(Scope& scope, const Token& token) {
    if (token.is_any_of({"namespace", "class", "struct", "union", "extern"}))
      scope.in_type_or_namespace_head = true;
    if (token.is_any_of({"(", ";"})) scope.in_type_or_namespace_head = false;
    if (token.text == "[" && starts_expression()) scope.introducer_line = token.line;
    if (token.text == ";") scope.introducer_line.reset();
    if (token.is_any_of({"(", "{"})) ++scope.depth;
    if (token.is_any_of({")", "}"}) && scope.depth > 0) --scope.depth;
    if (!scope.body) return;
    if (scope.depth > 0) return add_to_passage(scope, token);

    if (token.is_any_of({"else", "catch"})) end_passage(scope, true);
    if (token.is_any_of({"case", "default"})) {
      end_passage(scope, false);
      scope.unavoidable = scope.entry;
    }
    if (token.is_any_of({"if", "for", "while", "switch", "catch"})) scope.in_condition = true;
    if (token.text == "else") return;
    add_to_passage(scope, token);
    const bool ends_condition = token.text == ")" && scope.in_condition;
    if (scope.passage && (ends_condition || token.text == ";"))
      outline_.passages[*scope.passage].has_statement = true;
    if (ends_condition || (token.text == ";" && scope.in_branch))
      end_passage(scope, ends_condition);
  }

  // Tells a lambda's bracket, which has just been read, from a subscript's or an attribute's.
  bool starts_expression() const {
    if (next_ < 2 || next_ == tokens_.size() || tokens_[next_].text == "[") return false;
    return tokens_[next_ - 2].is_any_of({"(", ",", "=", "{", "}", ";", "?", ":", "return"});
  }

  void add_to_passage(Scope& scope, const Token& token) {
    if (!scope.passage) {
      scope.passage = outline_.passages.size();
      outline_.passages.push_back({.body = scope.body.value_or(0), .after = scope.unavoidable});
      if (!scope.in_branch) scope.unavoidable = scope.passage;
    }
    if (token.is_any_of({"FAIL", "ADD_FAILURE", "ADD_FAILURE_AT", "GTEST_FAIL"}))
      outline_.passages[*scope.passage].fails_test = true;
    std::vector<std::size_t>& passages = outline_.lines[token.line].passages;
    if (passages.empty() || passages.back() != scope.passage) passages.push_back(*scope.passage);
  }

  static void end_passage(Scope& scope, bool branch_follows) {
    scope.passage.reset();
    scope.in_condition = false;
    scope.in_branch = branch_follows;
    scope.introducer_line.reset();
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  Outline outline_;
};

}  // namespace

Outline outline_of(std::string_view source) { return OutlineReader(source).read(); }

}  // namespace weir::probes
