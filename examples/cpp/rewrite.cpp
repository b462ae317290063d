// Rewrites the statement in its second argument, with the catalog CSV in its first, and says why.
#include <firn/rewriter.hpp>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: rewrite CSV_TEXT SQL\n";
        return 2;
    }
    firn::Options options{.database = "DEMO", .schema = "PUBLIC"};
    try {
        options.catalog = firn::Catalog::from_csv(argv[1]);
    } catch (const firn::CatalogError& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
    const firn::Result result = firn::rewrite(argv[2], options);
    std::cout << result.sql << '\n';
    for (const firn::Note& note : result.notes) {
        std::cout << "-- " << note.rule << ": " << note.message << '\n';
    }
}
