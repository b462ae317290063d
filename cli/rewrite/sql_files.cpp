#include "cli/rewrite/sql_files.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "advisor/text/ascii.hpp"
#include "advisor/text/diff.hpp"
#include "cli/files.hpp"
#include "proxy/gateway/plan/objections.hpp"
#include "rewriter/sql/wrapper.hpp"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> sql_files_under(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (!entry.is_directory() && strcasecmp(entry.path().extension().c_str(), ".sql") == 0) {
            files.push_back(entry.path());
        }
    }
    if (files.empty()) {
        throw std::runtime_error("no .sql file is under " + folder.string());
    }
    std::ranges::sort(files);
    return files;
}

/// A file's name on one line, so that it cannot end the comment that it stands in.
std::string label(const fs::path& file) {
    std::string name = file == "-" ? "stdin" : file.string();
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' '; }, '?');
    return name;
}

/// Printed as comments, so that the output is still SQL.
void explain(const std::string& name, const Result& result, const Options& options) {
    std::cout << "-- " << name << ": " << to_string(result.status);
    std::cout << (result.rules.empty() ? "" : " by " + advisor::join(result.rules));
    std::cout << (result.notes.empty() ? ": " + result.reason : "") << '\n';
    for (const Note& note : result.notes) {
        const std::string verdict = note.rule + (note.applied ? " applied: " : " declined: ");
        std::cout << "--   line " << note.line << ", column " << note.column << ": "
                  << (note.rule.empty() ? "" : verdict) << note.message << '\n';
    }
    std::vector<std::string> idle;
    for (const RuleInfo& rule : rules()) {
        const bool ran = !options.rules || std::ranges::count(*options.rules, rule.name) > 0;
        if (ran && std::ranges::count(result.notes, rule.name, &Note::rule) == 0) {
            idle.push_back(rule.name);
        }
    }
    if (!idle.empty() && (result.status == Status::rewritten || result.status == Status::unchanged)) {
        std::cout << "--   nothing to do for: " << advisor::join(idle) << '\n';
    }
    if (!result.relations_no_longer_read.empty()) {
        std::cout << "--   no longer reads: " << label(advisor::join(result.relations_no_longer_read))
                  << '\n';
    }
    std::cout << "--   fingerprint " << result.fingerprint_before << " -> " << result.fingerprint_after
              << ", shape " << result.shape << '\n';
}

/// Jinja runs before SQL is read, so its tags count inside comments and literals too.
bool has_jinja_tag(std::string_view text) {
    using Tag = std::pair<std::string_view, std::string_view>;
    return std::ranges::any_of(std::array{Tag{"{{", "}}"}, Tag{"{%", "%}"}, Tag{"{#", "#}"}}, [&](Tag tag) {
        return text.find(tag.second, text.find(tag.first)) != std::string_view::npos;
    });
}

/// Why a file that has a rewrite must not be replaced by it, or nothing.
std::string_view objection_to_editing(std::string_view sql) {
    if (has_jinja_tag(sql)) {
        return "it has a Jinja tag in a comment or a literal";
    }
    return proxy::gateway::opts_out(outline(sql)) ? "it has a firn:off comment" : "";
}

/// Whether one of its writes loses text that the proxy would keep, in case that reads a stream.
bool may_leave_a_stream_unread(std::string_view text, const Options& options) {
    Options careful = options;
    careful.keep_reading_relations = true;
    sql::NameTable names;
    const sql::Tokens tokens = sql::lex(text, names);
    return std::ranges::any_of(sql::split_statements(tokens), [&](const sql::Wrapper& wrapper) {
        using enum StatementKind;
        const std::string_view statement = tokens.text_of(wrapper.statement);
        const bool writes =
            wrapper.kind == create_table_as || wrapper.kind == insert || wrapper.kind == merge;
        return writes && rewrite(statement, careful).sql != rewrite(statement, options).sql;
    });
}

Status rewrite_file(const fs::path& file, const Options& options, FileActions actions, bool is_one_of_many) {
    const std::string sql = read_file(file);
    const Result result = rewrite(sql, options);
    const std::string name = label(file);
    const bool is_rewritten = result.status == Status::rewritten;
    if (is_rewritten && (actions.write || actions.check || actions.diff)) {
        if (const std::string_view objection = objection_to_editing(sql); !objection.empty()) {
            std::cerr << "firn: left " << name << " as it is: " << objection << '\n';
            return Status::unchanged;
        }
    }
    if (is_rewritten && may_leave_a_stream_unread(sql, options)) {
        std::cerr << "firn: check the rewrite of " << name
                  << ": a write loses text that may read a stream, and would then not consume it\n";
    }
    if (actions.write && is_rewritten) {
        replace_file(file, result.sql);
    }
    if (actions.diff) {
        std::cout << advisor::unified_diff(name, sql, result.sql);
    } else if (!actions.check && !actions.write) {
        const bool more_follows = is_one_of_many || actions.explain;
        std::cout << (is_one_of_many ? "-- " + name + '\n' : "") << result.sql
                  << (more_follows && !result.sql.ends_with('\n') ? "\n" : "");
    } else if (is_rewritten && !actions.explain) {
        std::cout << (actions.write ? "rewrote " : "would rewrite ") << name << ": "
                  << advisor::join(result.rules) << '\n';
    }
    if (actions.explain) {
        explain(name, result, options);
    } else if (result.status == Status::unparsed) {
        std::cerr << "firn: left " << name << " as it is: " << result.reason << '\n';
    }
    return result.status;
}

}  // namespace

int rewrite_files(const std::vector<std::string>& paths, const Options& options, FileActions actions) {
    std::vector<fs::path> files;
    bool is_many = paths.size() > 1;
    for (const fs::path path : paths) {
        const bool is_folder = fs::is_directory(path);
        const std::vector<fs::path> found = is_folder ? sql_files_under(path) : std::vector{path};
        files.insert(files.end(), found.begin(), found.end());
        is_many |= is_folder;
    }

    std::vector<Status> statuses;
    for (const fs::path& file : files) {
        try {
            statuses.push_back(rewrite_file(file, options, actions, is_many));
        } catch (const std::system_error& error) {
            std::cerr << "firn: " << error.what() << '\n';
        }
    }
    const auto rewritten = std::ranges::count(statuses, Status::rewritten);
    if (is_many) {
        std::cerr << files.size() << " files: " << rewritten
                  << (actions.write ? " rewritten, " : " to rewrite, ")
                  << std::ranges::count(statuses, Status::unparsed) << " not understood\n";
    }
    if (statuses.size() != files.size()) {
        return 2;
    }
    return actions.check && rewritten > 0 ? 1 : 0;
}

}  // namespace firn::cli
