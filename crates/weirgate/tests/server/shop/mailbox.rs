//! Just enough of an SMTP server.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Debug)]
pub struct Mail {
    pub recipients: Vec<String>,
    pub head: String,
    pub body: String,
}

impl Mail {
    /// Without `/console`.
    pub fn links(&self) -> Vec<String> {
        let paths =
            self.body.lines().filter_map(|line| line.strip_prefix("http://localhost/console"));
        paths.map(str::to_owned).collect()
    }
}

pub struct Mailbox {
    pub port: u16,
    mails: Arc<Mutex<Vec<Mail>>>,
}

async fn receive(stream: TcpStream, mails: &Mutex<Vec<Mail>>) -> std::io::Result<()> {
    let (reader, mut writer) = stream.into_split();
    let (mut lines, mut recipients) = (BufReader::new(reader).lines(), Vec::new());
    writer.write_all(b"220 ready\r\n").await?;
    while let Some(line) = lines.next_line().await? {
        recipients
            .extend(line.strip_prefix("RCPT TO:<").map(|it| it.trim_end_matches('>').to_owned()));
        if line == "DATA" {
            writer.write_all(b"354 go on\r\n").await?;
            let mut data = String::new();
            while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                data += &(line + "\n");
            }
            let (head, body) = data.split_once("\n\n").unwrap();
            let (recipients, body) = (std::mem::take(&mut recipients), body.replace("=\n", ""));
            mails.lock().push(Mail { recipients, head: head.to_owned(), body });
        }
        writer.write_all(b"250 ok\r\n").await?;
    }
    Ok(())
}

impl Mailbox {
    pub async fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mailbox = Self { port: listener.local_addr().unwrap().port(), mails: Arc::default() };
        let mails = Arc::clone(&mailbox.mails);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let _ = receive(stream, &mails).await;
            }
        });
        mailbox
    }

    pub fn take(&self) -> Vec<Mail> {
        std::mem::take(&mut self.mails.lock())
    }
}
