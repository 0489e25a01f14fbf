//! regorus, with the agent's options and state.

use std::time::Instant;

use regorus::{Engine, Value};

use crate::{Answer, Result};

/// Unlike JSON, this tells a set from an array, and a key's type.
fn typed_text(value: &Value) -> Result<String> {
    let list = |items: Vec<&Value>| -> Result<String> {
        let texts = items.into_iter().map(typed_text);
        Ok(texts.collect::<Result<Vec<_>>>()?.join(","))
    };
    Ok(match value {
        Value::Undefined => "undefined".into(),
        Value::Array(items) => format!("[{}]", list(items.iter().collect())?),
        Value::Set(items) => format!("<{}>", list(items.iter().collect())?),
        Value::Object(members) => {
            let items = members.iter().flat_map(<[&Value; 2]>::from);
            format!("{{{}}}", list(items.collect())?)
        }
        scalar => serde_json::to_string(scalar)?,
    })
}

pub fn request(text: &str) -> Answer {
    Ok(vec![typed_text(&Value::from_json_str(text)?)?])
}

#[derive(Default)]
pub struct Agent {
    engine: Engine,
}

impl Agent {
    pub fn load(&mut self, text: &str, dialect: &str) -> Answer {
        self.engine = Engine::new();
        self.engine.set_rego_v0(dialect == "v0");
        self.engine.set_strict_builtin_errors(false);
        self.engine.set_gather_prints(true);
        self.engine.add_data_json(r#"{"pstate":{}}"#)?;
        self.engine.add_policy("agent_policy".into(), text.into())?;
        Ok(vec![])
    }

    fn evaluate(&mut self, path: &str) -> Result<(Value, Vec<String>)> {
        let results = self.engine.eval_query(format!("data.{path}"), false);
        let prints = self.engine.take_prints()?;
        let value = match results?.result.first() {
            Some(result) => result.expressions[0].value.clone(),
            None => Value::Undefined,
        };
        Ok((value, prints))
    }

    /// The value, then each print.
    pub fn query(&mut self, path: &str, input: &str) -> Answer {
        self.engine.set_input_json(input)?;
        let (value, prints) = self.evaluate(path)?;
        Ok([typed_text(&value)?].into_iter().chain(prints).collect())
    }

    /// `allowed` or `denied`. An allowed request may change the state.
    pub fn decide(&mut self, kind: &str, request: &str) -> Answer {
        self.engine.set_input_json(request)?;
        let (value, _) = self.evaluate(&format!("agent_policy.{kind}"))?;
        if value == Value::Undefined {
            return Err("undefined".into());
        }
        let answer = serde_json::to_value(&value)?;
        if answer["allowed"] == true && !answer["ops"].is_null() {
            let patch: json_patch::Patch = serde_json::from_value(answer["ops"].clone())?;
            let mut state = serde_json::to_value(self.engine.get_data())?;
            json_patch::patch(&mut state, &patch)?;
            self.engine.clear_data();
            self.engine.add_data_json(&state.to_string())?;
        }
        let allowed = answer == true || answer["allowed"] == true;
        Ok(vec![if allowed { "allowed" } else { "denied" }.into()])
    }

    /// The seconds that it takes to evaluate a request's rule, then the value as JSON.
    /// The state stays.
    pub fn time(&mut self, kind: &str, request: &str) -> Answer {
        self.engine.set_input_json(request)?;
        let start = Instant::now();
        let (value, _) = self.evaluate(&format!("agent_policy.{kind}"))?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(vec![seconds.to_string(), serde_json::to_string(&value)?])
    }
}
