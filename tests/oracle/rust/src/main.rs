//! Answers questions with the libraries that kata-agent uses, set up as it sets them up.
//! tests/support/oracle.h describes the protocol.

mod decoders;
mod policy;

use std::io::{stdin, stdout, BufRead, Read, Write};
use std::panic::{catch_unwind, AssertUnwindSafe};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Answer = Result<Vec<String>>;

fn answer(agent: &mut policy::Agent, question: Vec<Vec<u8>>) -> Answer {
    // Everything that reaches these libraries in the agent is a Rust string.
    let texts = question.into_iter().map(String::from_utf8);
    let texts = texts.collect::<std::result::Result<Vec<_>, _>>()?;
    match texts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["annotation", value] => decoders::annotation(value),
        ["toml", text] => decoders::document(toml::from_str(text)?),
        ["old-toml", text] => decoders::document(old_toml::from_str(text)?),
        ["json", text] => decoders::json(text),
        ["environment", process] => decoders::environment(process),
        ["debug", text] => Ok(vec![format!("{text:?}")]),
        ["regex", pattern, text] => decoders::regex(pattern, text),
        ["request", text] => policy::request(text),
        ["load", text, dialect] => agent.load(text, dialect),
        ["query", path, input] => agent.query(path, input),
        ["decide", kind, request] => agent.decide(kind, request),
        ["time", kind, request] => agent.time(kind, request),
        _ => panic!("unknown question"),
    }
}

fn read_number(input: &mut impl BufRead) -> Result<usize> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    Ok(line.trim_end().parse()?)
}

fn read_part(input: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut part = vec![0; read_number(input)?];
    Read::read_exact(input, &mut part)?;
    Ok(part)
}

fn main() -> Result<()> {
    std::panic::set_hook(Box::new(|_| {}));
    let mut input = stdin().lock();
    let mut agent = policy::Agent::default();
    while let Ok(count) = read_number(&mut input) {
        let question = (0..count).map(|_| read_part(&mut input));
        let question = question.collect::<Result<_>>()?;
        let (status, parts) = match catch_unwind(AssertUnwindSafe(|| answer(&mut agent, question)))
        {
            Ok(Ok(parts)) => ("value", parts),
            Ok(Err(error)) => ("error", vec![error.to_string()]),
            Err(_) => ("crash", vec![]),
        };
        let mut reply = format!("{}\n{}\n{status}", parts.len() + 1, status.len());
        for part in parts {
            reply += &format!("{}\n{part}", part.len());
        }
        stdout().write_all(reply.as_bytes())?;
        stdout().flush()?;
    }
    Ok(())
}
