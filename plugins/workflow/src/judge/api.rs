//! A conversation with tools, over Anthropic's Messages API or OpenAI's Chat Completions API.

use std::{thread, time::Duration};

use serde_json::{Value, json};
use wasm_hook_sdk::{Ctx, HttpError, Request};

use crate::{parse, required};

const RETRIES: u32 = 2;
const MAX_TOKENS: u32 = 2048;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: &'static str,
}

pub struct ToolCall {
    id: Value,
    pub name: String,
    pub input: Value,
}

pub struct Client<'a> {
    ctx: &'a Ctx,
    is_anthropic: bool,
    /// With its URL and headers, and no body yet.
    request: Request,
    body: Value,
    messages: Vec<Value>,
    end_ms: i64,
    /// The variable that should hold the key, if it does not.
    unset_variable: Option<String>,
}

/// What differs between the vendors before the first request.
struct Vendor {
    is_anthropic: bool,
    base_url: &'static str,
    path: &'static str,
    key_variable: &'static str,
}

impl Vendor {
    fn named(api: &str) -> crate::Result<Self> {
        match api {
            "anthropic" => Ok(Self {
                is_anthropic: true,
                base_url: "https://api.anthropic.com/v1",
                path: "messages",
                key_variable: "ANTHROPIC_API_KEY",
            }),
            "openai" => Ok(Self {
                is_anthropic: false,
                base_url: "https://api.openai.com/v1",
                path: "chat/completions",
                key_variable: "OPENAI_API_KEY",
            }),
            other => Err(format!(
                "`{other}` is not an API\nhint: set `api` to `anthropic` or `openai`"
            )
            .into()),
        }
    }

    /// The variable that holds the key. A vendor's own key goes to another endpoint only if the user names it.
    fn key_variable_for<'a>(&self, url: &str, settings: &'a Value) -> Option<&'a str> {
        let own = url.starts_with(self.base_url).then_some(self.key_variable);
        settings["key_variable"].as_str().or(own)
    }
}

impl<'a> Client<'a> {
    pub fn new(ctx: &'a Ctx, settings: &Value, system: String) -> crate::Result<Self> {
        let vendor = Vendor::named(required(ctx, settings, "api")?)?;
        let is_anthropic = vendor.is_anthropic;
        let base_url = settings["url"].as_str().unwrap_or(vendor.base_url);
        let url = format!("{}/{}", base_url.trim_end_matches('/'), vendor.path);
        let mut request = Request::post_json(&url, "");
        let variable = vendor.key_variable_for(&url, settings);
        let key = variable
            .and_then(|name| ctx.env(name))
            .filter(|key| !key.is_empty());
        let unset_variable = variable.filter(|_| key.is_none()).map(str::to_owned);
        if let Some(key) = key {
            request = if is_anthropic {
                request.header("x-api-key", &key)
            } else {
                request.header("authorization", &format!("Bearer {key}"))
            };
        }
        let mut body = json!({"model": required(ctx, settings, "model")?});
        let mut messages = Vec::new();
        if is_anthropic {
            request = request.header("anthropic-version", "2023-06-01");
            body["system"] = system.into();
            body["max_tokens"] = MAX_TOKENS.into();
        } else {
            messages.push(json!({"role": "system", "content": system}));
            if let Some(effort) = settings["reasoning_effort"].as_str() {
                body["reasoning_effort"] = effort.into();
            }
        }
        let end_ms =
            ctx.now_ms() + (settings["seconds"].as_f64().unwrap_or(0.0).min(55.0) * 1000.0) as i64;
        Ok(Self {
            ctx,
            is_anthropic,
            request,
            body,
            messages,
            end_ms,
            unset_variable,
        })
    }

    pub fn say(&mut self, text: &str) {
        self.messages.push(json!({"role": "user", "content": text}));
    }

    /// Sends the conversation, adds the model's turn to it, and returns that turn's tool calls.
    pub fn exchange(&mut self, tools: &[Tool]) -> Result<Vec<ToolCall>, String> {
        if let Some(name) = &self.unset_variable {
            return Err(format!("`{name}` is not set, so nothing was sent"));
        }
        let declare = |tool: &Tool| match (self.is_anthropic, parse(Some(tool.schema.to_owned()))) {
            (true, schema) => {
                json!({"name": tool.name, "description": tool.description, "input_schema": schema})
            }
            (false, schema) => {
                json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": schema}})
            }
        };
        // No `tool_choice`: some models and compatible servers refuse a forced one.
        self.body["tools"] = tools.iter().map(declare).collect();
        self.body["messages"] = self.messages.clone().into();
        let reply = self.post()?;
        let call = |id: &Value, name: &Value, input| ToolCall {
            id: id.clone(),
            name: name.as_str().unwrap_or_default().to_owned(),
            input,
        };
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        if self.is_anthropic {
            self.messages
                .push(json!({"role": "assistant", "content": reply["content"]}));
            let uses = items(&reply["content"])
                .into_iter()
                .filter(|block| block["type"] == "tool_use");
            return Ok(uses
                .map(|block| call(&block["id"], &block["name"], block["input"].clone()))
                .collect());
        }
        let message = &reply["choices"][0]["message"];
        self.messages.push(message.clone());
        let arguments =
            |item: &Value| parse(item["function"]["arguments"].as_str().map(str::to_owned));
        Ok(items(&message["tool_calls"])
            .iter()
            .map(|item| call(&item["id"], &item["function"]["name"], arguments(item)))
            .collect())
    }

    /// Adds each call's result to the conversation.
    pub fn report(&mut self, results: Vec<(&ToolCall, String)>) {
        if self.is_anthropic {
            let blocks: Value = results
                .iter()
                .map(|(call, text)| json!({"type": "tool_result", "tool_use_id": call.id, "content": text}))
                .collect();
            self.messages
                .push(json!({"role": "user", "content": blocks}));
        } else {
            self.messages.extend(results.iter().map(
                |(call, text)| json!({"role": "tool", "tool_call_id": call.id, "content": text}),
            ));
        }
    }

    /// Models that reason by default refuse tools until told not to, and the others refuse to be told.
    fn lacks_effort(&self, error: &Value) -> bool {
        let names_effort = error["param"] == "reasoning_effort"
            || error["message"]
                .as_str()
                .is_some_and(|message| message.contains("reasoning_effort"));
        names_effort && !self.is_anthropic && self.body.get("reasoning_effort").is_none()
    }

    fn post(&mut self) -> Result<Value, String> {
        let ctx = self.ctx;
        let end_ms = self.end_ms;
        let left_ms = || (end_ms - ctx.now_ms()).max(1) as u32;
        for attempt in 0.. {
            let response = self.ctx.send(
                &Request {
                    body: self.body.to_string().into_bytes(),
                    ..self.request.clone()
                }
                .timeout_ms(left_ms()),
            );
            let (why, asked_wait) = match response {
                Ok(response) if response.is_success() => return Ok(parse(Some(response.text()))),
                Ok(response) => {
                    let error = &parse(Some(response.text()))["error"];
                    if response.status == 400 && self.lacks_effort(error) {
                        self.body["reasoning_effort"] = "none".into();
                        return self.post();
                    }
                    let why = format!(
                        "the endpoint answered {} {}",
                        response.status,
                        self.ctx.mask(error["message"].as_str().unwrap_or_default())
                    );
                    // A spent quota has the status of a rate limit, and does not pass.
                    let is_spent = error["code"] == "insufficient_quota"
                        || error["type"] == "insufficient_quota"
                        || error["details"]["error_code"] == "enforced_spend_limit_reached";
                    if !matches!(response.status, 408 | 409 | 429 | 500..) || is_spent {
                        return Err(why);
                    }
                    (
                        why,
                        response
                            .header("retry-after")
                            .and_then(|seconds| seconds.parse::<f32>().ok()),
                    )
                }
                Err(HttpError::Timeout) => break,
                Err(HttpError::Other(why)) => (why, None),
            };
            let wait_ms = asked_wait.map_or(250 << attempt, |seconds| (seconds * 1000.0) as u32);
            if attempt == RETRIES || wait_ms >= left_ms() {
                return Err(why);
            }
            thread::sleep(Duration::from_millis(wait_ms.into()));
        }
        Err("it timed out".to_owned())
    }
}
