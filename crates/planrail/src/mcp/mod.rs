//! The MCP server. The rules of its tools are in [`planrail_core::observed::tools`].

mod catalogue;
mod hooked;
mod planner;
mod recent;
mod transport;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use planrail_core::SessionKey;
use planrail_core::observed::tools::Tool;
use planrail_core::text::{brief, quote};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

pub use catalogue::Offer;
use planner::Planner;

struct Server {
    planner: Arc<Mutex<Planner>>,
    offer: Offer,
}

/// Serves standard input and output until the client closes them.
pub async fn serve(session: SessionKey, offer: Offer) -> anyhow::Result<()> {
    let client = planrail_hooks::agent_process();
    if let Some(agent) = client.clone().filter(|_| matches!(offer, Offer::Steered | Offer::Watched)) {
        hooked::keep_watch(agent);
    }
    let server = Server { planner: Arc::new(Mutex::new(Planner::new(session, client))), offer };
    tokio::spawn(notice_silence(server.planner.clone()));
    match server.serve(transport::Stdio::open()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            anyhow::bail!("the client's first message was not MCP's initialize request")
        }
        service => drop(service?.waiting().await?),
    }
    Ok(())
}

async fn notice_silence(planner: Arc<Mutex<Planner>>) {
    loop {
        tokio::time::sleep(Duration::from_secs(60)).await;
        if let Err(error) = planner.lock().unwrap_or_else(PoisonError::into_inner).rest_if_silent(Instant::now()) {
            tracing::info!("{error}");
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("planrail", env!("CARGO_PKG_VERSION")));
        self.offer.instructions().into_iter().fold(config, ServerConfig::with_instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offer.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let mut planner = self.planner.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = hooked::serve(&mut planner, &request.name, &arguments) {
            return Ok(result.into());
        }
        let answer = match Tool::ALL.into_iter().find(|tool| tool.name() == request.name) {
            Some(tool) => {
                let client = context.client_info().map(|client| brief(&client.name, 60));
                planner.write(tool, &arguments, client.as_deref().filter(|name| !name.is_empty()).unwrap_or("mcp"))
            }
            None if request.name == catalogue::PLAN_READ => planner.read(&arguments),
            None if request.name == catalogue::PLAN_REPORT && self.offer == Offer::Steered => {
                Err(anyhow::anyhow!("Not recorded: no item is known to be yours. Give your result as your reply."))
            }
            None => {
                let name = quote(&request.name, 60);
                let message = format!("There is no tool {name}. Use plan_write, todo_write or plan_read.");
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        let failure = |error: anyhow::Error| CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]);
        Ok(answer.map_or_else(failure, CallToolResult::structured).into())
    }
}
