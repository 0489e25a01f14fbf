//! Decides requests with the real regorus, set up as kata-agent sets it up.
//!
//! Usage: regorus-oracle POLICY v0|v1 < LOG
//!
//! LOG has one `{"kind":...,"request":...}` on each line. The answer to each is a line that says
//! `allowed`, `denied` or `error`. A policy that does not load is exit 1.

use std::error::Error;
use std::num::{NonZeroU32, NonZeroUsize};

use regorus::{Engine, PolicyLengthConfig, Value};
use serde_json::{json, Value as Json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn load(path: &str, dialect: &str) -> Result<Engine> {
    let mut engine = Engine::new();
    engine.set_rego_v0(dialect == "v0");
    engine.set_strict_builtin_errors(false);
    engine.set_gather_prints(true);
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::try_from(64 << 10)?,
        max_file_bytes: NonZeroUsize::try_from(16 << 20)?,
        max_lines: NonZeroUsize::try_from(200_000)?,
    });
    engine.add_data(Value::from_json_str(&json!({"pstate": {}}).to_string())?)?;
    engine.add_policy("agent_policy".into(), std::fs::read_to_string(path)?)?;
    Ok(engine)
}

fn allows(engine: &mut Engine, entry: &Json) -> Result<bool> {
    let kind = entry["kind"].as_str().ok_or("no kind")?;
    engine.set_input_json(&entry["request"].to_string())?;
    let results = engine.eval_query(format!("data.agent_policy.{kind}"), false)?;
    engine.take_prints()?;
    let result = results.result.first().ok_or("undefined")?;
    let answer = serde_json::to_value(&result.expressions[0].value)?;
    if answer["allowed"] == true && !answer["ops"].is_null() {
        let patch: json_patch::Patch = serde_json::from_value(answer["ops"].clone())?;
        let mut state = serde_json::to_value(engine.get_data())?;
        json_patch::patch(&mut state, &patch)?;
        engine.clear_data();
        engine.add_data(Value::from_json_str(&state.to_string())?)?;
    }
    Ok(answer == true || answer["allowed"] == true)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, path, dialect] = arguments.as_slice() else {
        return Err("usage: regorus-oracle POLICY v0|v1 < LOG".into());
    };
    let mut engine = load(path, dialect)?;
    for line in std::io::stdin().lines() {
        match allows(&mut engine, &serde_json::from_str(&line?)?) {
            Ok(true) => println!("allowed"),
            Ok(false) => println!("denied"),
            Err(error) => {
                println!("error");
                eprintln!("{error}");
            }
        }
    }
    Ok(())
}
