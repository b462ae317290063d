// firn certs: writes a development CA and a server certificate.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "cli/commands.hpp"
#include "proxy/net/certificates.hpp"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;

struct Flags {
    std::string out;
    std::vector<std::string> hosts;
    int days = 365;
    bool force = false;
};

/// Through a new file, so that a running proxy never reads half of one, and a key is never open to others.
void write_file(const fs::path& path, const std::string& text, bool secret) {
    const fs::path draft = path.string() + ".new";
    fs::remove(draft);
    const mode_t usual = ::umask(secret ? 0077 : 0022);
    std::ofstream file(draft);
    ::umask(usual);
    if (!(file << text << std::flush)) {
        throw std::runtime_error("cannot write " + path.string());
    }
    fs::rename(draft, path);
}

int run(const Flags& flags) {
    const fs::path folder = flags.out;
    if (flags.days < 1 || flags.days > 3650) {
        throw std::invalid_argument("--days must be from 1 to 3650");
    }
    for (const char* name : {"ca.pem", "server.pem", "server.key"}) {
        if (fs::exists(folder / name) && !flags.force) {
            throw std::runtime_error((folder / name).string() + " exists; give --force to replace it");
        }
    }
    const auto issued = proxy::net::issue_certificates(flags.hosts, flags.days);
    fs::create_directories(folder);
    write_file(folder / "ca.pem", issued.ca, false);
    write_file(folder / "server.key", issued.server_key, true);
    write_file(folder / "server.pem", issued.server, false);
    std::cout << "Wrote ca.pem (for clients to trust), server.pem and server.key to " << flags.out << '\n';
    return 0;
}

}  // namespace

Command certs_command() {
    const auto flags = std::make_shared<Flags>();
    return {
        "certs",
        "Make a development CA and a server certificate",
        {
            {"--out DIR", "Folder for ca.pem, server.pem and server.key", &flags->out, true},
            {"--host NAME", "Name or IP address by which clients reach firn; may be repeated", &flags->hosts,
             true},
            {"--days N", "How long they are valid", &flags->days},
            {"--force", "Replace files that exist", &flags->force},
        },
        [flags] { return run(*flags); },
        "The CA's key is thrown away, so a client that trusts ca.pem trusts this one server only.\n\n"
        "Example:\n"
        "  firn certs --out tls --host firn.example.com --host 127.0.0.1",
    };
}

}  // namespace firn::cli
