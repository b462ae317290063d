#include <csv.h>

#include "advisor/savings/savings.hpp"
#include "advisor/text/format.hpp"

namespace firn::advisor::savings {
namespace {

std::string text_cell(std::string text) {
    // A spreadsheet would run such a cell as a formula.
    if (text.find_first_of("=+-@\t\r") == 0) {
        text.insert(0, "'");
    }
    std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
    csv_write(cell.data(), cell.size(), text.data(), text.size());
    return cell;
}

std::string row_of(const Shape& shape, double credit_price) {
    std::vector<std::string> cells;
    for (const std::string& text :
         {shape.key, shape.team, shape.database, shape.schema, shape.shape, shape.change, shape.source,
          shape.verdict, shape.by_operator, shape.reason}) {
        cells.push_back(text_cell(text));
    }
    const Figures& figures = shape.figures;
    for (const std::int64_t count : {shape.trials, figures.runs, figures.applied}) {
        cells.push_back(std::to_string(count));
    }
    for (const auto end : {&html::Interval::estimate, &html::Interval::low, &html::Interval::high}) {
        cells.push_back(shape.ratio ? format::decimal(*shape.ratio.*end, 4) : "");
    }
    for (const double amount :
         {figures.saved, figures.spent, figures.net(), figures.forgone, figures.net() * credit_price}) {
        cells.push_back(format::decimal(amount, 6));
    }
    return join(cells, ",") + "\r\n";
}

}  // namespace

std::string to_csv(const Savings& savings) {
    std::string text =
        "key,team,database,schema,shape,change,source,verdict,override,reason,trials,runs,applied,"
        "ratio,ratio_low,ratio_high,credits_saved,credits_spent,credits_net,credits_forgone,dollars_net\r\n";
    for (const Shape& shape : savings.shapes) {
        text += row_of(shape, savings.credit_price);
    }
    return text;
}

}  // namespace firn::advisor::savings
