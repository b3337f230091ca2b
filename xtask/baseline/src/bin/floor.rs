//! F: the least that any hook can cost.

fn main() -> std::io::Result<()> {
    std::io::read_to_string(std::io::stdin()).map(drop)
}
