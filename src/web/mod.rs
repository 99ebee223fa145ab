//! `open`: the review as a page in the browser.
//!
//! This is a second front end beside `cli`, and decides nothing about a review: it shows what the
//! commands gather, and records through their code. The server renders all HTML. The scripts in
//! `assets/` fetch it piece by piece as the reader scrolls, and send back what is typed.
//!
//! Each connection has a thread, which reads the request and checks it with the [`Guard`]. The
//! repository stays on the command's own thread, which answers the requests one after another.

mod actions;
mod assets;
mod draft;
mod earlier;
mod first_look;
mod guard;
mod http;
mod page_files;
mod patch;
mod review;
mod routes;
mod search;
mod site;
mod views;

use std::net::{Ipv4Addr, TcpListener};
use std::process::Stdio;
use std::time::Duration;

use crate::commands::remark::WriterFlags;
use crate::commands::{Body, Command, Console, Output};
use crate::support::error::{Context, Error, Result};
use crate::support::next::Next;
use crate::support::process;
use crate::workspace::Workspace;
use crate::workspace::selection::{Paths, Selection};
use guard::Guard;
use site::Site;

/// Review the change in the browser
#[derive(clap::Args)]
pub struct OpenArgs {
    #[command(flatten)]
    selection: Selection,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    who: WriterFlags,
    #[command(flatten)]
    paths: Paths,
}

impl Command for OpenArgs {
    fn run(self, workspace: &Workspace, console: &dyn Console) -> Result<Output> {
        if console.wants_json() {
            return Err(Error::new("the page is for reading, and has no JSON form")
                .then(Next::ours("for the brief as JSON", ["show", "--json"])));
        }
        let mut site =
            Site::open(workspace, console, self.paths.narrowing(&self.selection), self.who)?;
        let port = self.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).context(format_args!(
            "cannot listen on port {port} of 127.0.0.1; choose another with --port"
        ))?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        console.announce(&guard.address());
        if !self.no_browser && !start_browser(workspace, &guard.address()) {
            console.progress("no browser could be started; open that address, or set BROWSER");
        }
        console.progress("the page works until you press Ctrl-C; all that you type is kept");
        let requests = http::serve(listener, guard);
        // Ctrl-C takes effect between requests, and so never in the middle of a record.
        while process::check_interrupt().is_ok() {
            if let Ok((request, respond)) = requests.recv_timeout(Duration::from_millis(100)) {
                // The browser may have gone away meanwhile.
                let _ = respond.send(routes::answer(&mut site, &request));
            }
        }
        Ok(Output::new(Body::Nothing))
    }
}

/// Tries `$BROWSER`, and then the system's own ways to open an address.
fn start_browser(workspace: &Workspace, address: &str) -> bool {
    let words = workspace.env.text("BROWSER").and_then(|line| shlex::split(&line));
    let chosen = words.as_deref().and_then(<[String]>::split_first).map(|(program, args)| {
        let mut command = std::process::Command::new(program);
        command.args(args).arg(address);
        command
    });
    chosen.into_iter().chain(open::commands(address)).any(|mut command| {
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        child.map(|mut child| std::thread::spawn(move || child.wait())).is_ok()
    })
}
