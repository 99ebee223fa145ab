//! A large blob as a stream, read straight from git's object files.
//!
//! `git cat-file` streams only a blob that is stored whole. It builds a delta in memory, as gix
//! does, and after `git gc` the base's export is usually a delta. With a 100 MB export packed so,
//! pipes from `cat-file` made a brief take 1,020 ms instead of 450, and 355 MB with its gits
//! instead of 164. With 1.4 MB it took 32 ms instead of 18. See `cargo bench -- packed`.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::mpsc;

use gix::odb::pack::data::Entry;
use gix::odb::pack::data::entry::Header;
use gix::odb::pack::index;

use super::{Oid, Repo};

const BUFFER: usize = 1 << 17;

/// git itself makes no longer chain of deltas.
const LONGEST_CHAIN: usize = 4096;

/// A blob that is in memory already.
pub type Held<'a> = (Oid, &'a [u8]);

struct Inflated(BufReader<File>, gix::zlib::Decompress);

impl Read for Inflated {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        gix::zlib::stream::inflate::read(&mut self.0, &mut self.1, into)
    }
}

fn inflated(file: BufReader<File>) -> BufReader<Inflated> {
    BufReader::with_capacity(BUFFER, Inflated(file, gix::zlib::Decompress::new()))
}

/// A stream that another thread keeps a few megabytes ahead of its reader.
struct Ahead {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    current: io::Cursor<Vec<u8>>,
}

impl Ahead {
    fn of(mut source: impl Read + Send + 'static) -> Box<dyn BufRead + Send> {
        let (sender, chunks) = mpsc::sync_channel(32);
        std::thread::spawn(move || {
            let mut next = || {
                let mut chunk = vec![0; BUFFER];
                source.read(&mut chunk).map(|len| chunk.truncate(len)).map(|()| chunk)
            };
            // Its reader hangs up after the empty chunk that ends it, or after an error.
            while sender.send(next()).is_ok() {}
        });
        Box::new(Ahead { chunks, current: io::Cursor::default() })
    }
}

impl BufRead for Ahead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.fill_buf()?.is_empty() {
            self.current = io::Cursor::new(self.chunks.recv().map_err(io::Error::other)??);
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        self.current.consume(len);
    }
}

impl Read for Ahead {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(into).inspect(|len| self.consume(*len))
    }
}

/// A blob as stretches of a held one, and bytes of its own.
struct Pieces<'a>(VecDeque<Cow<'a, [u8]>>);

impl Read for Pieces<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Some(piece) = self.0.pop_front() else { return Ok(0) };
        let len = piece.len().min(into.len());
        into[..len].copy_from_slice(&piece[..len]);
        if len < piece.len() {
            self.0.push_front(part_of(&piece, len, piece.len()));
        }
        Ok(len)
    }
}

fn part_of<'a>(piece: &Cow<'a, [u8]>, start: usize, end: usize) -> Cow<'a, [u8]> {
    match piece {
        Cow::Borrowed(bytes) => bytes[start..end].into(),
        Cow::Owned(bytes) => bytes[start..end].to_vec().into(),
    }
}

/// A pack, by its index.
struct Pack(index::File);

/// What a pack has at one offset.
struct Packed {
    /// The offset of the blob that it is a delta of; `None` if it is stored whole.
    base: Option<u64>,
    data: BufReader<Inflated>,
}

impl Pack {
    fn offset_of(&self, id: Oid) -> Option<u64> {
        self.0.lookup(id).map(|index| self.0.pack_offset_at_index(index))
    }

    /// `None` if there is no blob or delta there.
    fn open(&self, offset: u64) -> Option<Packed> {
        let file = File::open(self.0.path().with_extension("pack")).ok()?;
        let mut file = BufReader::with_capacity(BUFFER, file);
        file.seek(SeekFrom::Start(offset)).ok()?;
        let entry =
            Entry::from_read(&mut file, offset, self.0.object_hash().len_in_bytes()).ok()?;
        let base = match entry.header {
            Header::Blob => None,
            Header::OfsDelta { base_distance } => {
                Some(entry.checked_base_pack_offset(base_distance)?)
            }
            Header::RefDelta { base_id } => Some(self.offset_of(base_id)?),
            _ => return None,
        };
        Some(Packed { base, data: inflated(file) })
    }
}

impl Repo {
    fn pack_with(&self, id: Oid) -> Option<Pack> {
        let folder = self.gix.objects.store_ref().path().join("pack");
        let files = folder.read_dir().ok()?.flatten().map(|file| file.path());
        files
            .filter(|path| path.extension().is_some_and(|end| end == "idx"))
            .filter_map(|path| index::File::at(path, id.kind()).ok())
            .find(|index| index.lookup(id).is_some())
            .map(Pack)
    }

    /// If a blob is packed as a delta: the whole blob that its chain of deltas starts from.
    pub fn start_of_deltas(&self, id: Oid) -> Option<Oid> {
        let pack = self.pack_with(id)?;
        let bases = std::iter::successors(pack.offset_of(id), |offset| pack.open(*offset)?.base);
        let start = bases.skip(1).take(LONGEST_CHAIN).last()?;
        pack.0.iter().find(|entry| entry.pack_offset == start).map(|entry| entry.oid)
    }

    /// `None` if the blob is not in this repository's own store, or is a delta of one not `held`.
    pub(super) fn open_stream<'a>(
        &self,
        id: Oid,
        held: Option<Held<'a>>,
    ) -> Option<Box<dyn BufRead + Send + 'a>> {
        let (objects, hex) = (self.gix.objects.store_ref().path(), id.to_string());
        if let Ok(file) = File::open(objects.join(&hex[..2]).join(&hex[2..])) {
            let mut loose = inflated(BufReader::with_capacity(BUFFER, file));
            // Past `blob <size>\0`.
            return loose.skip_until(0).ok().map(|_| Ahead::of(loose));
        }
        let pack = self.pack_with(id)?;
        let (mut offset, mut deltas) = (pack.offset_of(id)?, Vec::new());
        let held_at = held.and_then(|(id, _)| pack.offset_of(id));
        while Some(offset) != held_at && deltas.len() < LONGEST_CHAIN {
            let Packed { base, mut data } = pack.open(offset)?;
            if base.is_none() && deltas.is_empty() {
                return Some(Ahead::of(data));
            }
            offset = base.filter(|_| held.is_some())?;
            let mut delta = Vec::new();
            data.read_to_end(&mut delta).ok()?;
            deltas.push(delta);
        }
        let whole = Some(vec![Cow::Borrowed(held?.1)]).filter(|_| Some(offset) == held_at)?;
        let pieces = deltas.iter().rev().try_fold(whole, |base, delta| apply(delta, &base))?;
        Some(Box::new(BufReader::with_capacity(BUFFER, Pieces(pieces.into()))))
    }
}

/// Applies a delta of git's pack format without copying the base. `None` if it does not fit.
fn apply<'a>(delta: &[u8], base: &[Cow<'a, [u8]>]) -> Option<Vec<Cow<'a, [u8]>>> {
    let ends: Vec<usize> = base
        .iter()
        .scan(0, |end, piece| Some(*end + piece.len()).inspect(|new| *end = *new))
        .collect();
    // It opens with two sizes, each up to a byte whose high bit is clear.
    let mut rest = delta.splitn(3, |byte| byte & 0x80 == 0).nth(2)?;
    let mut pieces = Vec::new();
    while let Some(&opcode) = rest.split_off_first() {
        if opcode & 0x80 == 0 {
            pieces.push(
                rest.split_off(..usize::from(opcode))
                    .filter(|bytes| !bytes.is_empty())?
                    .to_vec()
                    .into(),
            );
            continue;
        }
        // The low seven bits say which bytes of an offset (four) and a length (three) follow.
        let mut number = |bits: std::ops::Range<u8>| {
            let mut present = bits.zip(0..).filter(|(bit, _)| opcode >> bit & 1 == 1);
            present.try_fold(0, |number, (_, place)| {
                Some(number | usize::from(*rest.split_off_first()?) << (8 * place))
            })
        };
        let (mut at, len) = (number(0..4)?, number(4..7)?);
        let end = at + if len == 0 { 0x10000 } else { len };
        while at < end {
            let index = ends.partition_point(|piece_end| *piece_end <= at);
            let (piece, until) = (base.get(index)?, end.min(ends[index]));
            let start = ends[index] - piece.len();
            pieces.push(part_of(piece, at - start, until - start));
            at = until;
        }
    }
    Some(pieces)
}
