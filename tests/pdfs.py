"""PDFs, made here."""

import base64
import hashlib
import io
import zlib

from PIL import Image, ImageDraw, ImageFont

# The standard pads every password with these bytes.
PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
FONT = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"


def typed(rows, columns=(50, 280, 360, 460)):
    """A page's content, in proportional type. A row is a line, or a tuple of cells."""
    return "".join(
        f"BT /F 10 Tf {x} {780 - 14 * index} Td ({cell}) Tj ET\n"
        for index, row in enumerate(rows)
        for x, cell in zip(columns, [row] if isinstance(row, str) else row, strict=False)
    ).encode("cp1252")


def rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    output, j = bytearray(), 0
    for count, byte in enumerate(data, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        output.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(output)


def stream(data, entries=b""):
    return b"<<%b/Length %d>>stream\n%b\nendstream" % (entries, len(data), data)


def document(contents, password=None, forms=(), filters=b"/FlateDecode", pack=zlib.compress):
    """Each of `forms` is a content too, which the others draw as `/X0 Do`, `/X1 Do` and so on."""
    names = b"".join(b"/X%d %d 0 R" % (index, index + 3) for index in range(len(forms)))
    resources = b"/Resources<</Font<</F %b>>/XObject<<%b>>>>" % (FONT, names)
    kids = b" ".join(b"%d 0 R" % (3 + len(forms) + 2 * at) for at in range(len(contents)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d%b>>" % (kids, len(contents), resources),
        *(stream(form, b"/Subtype/Form/BBox[0 0 595 842]" + resources) for form in forms),
    ]
    seed = ((password or b"") + PADDING)[:32] + bytes(32) + b"\xfc\xff\xff\xff\x01"
    key = hashlib.md5(seed).digest()[:5]
    for content in contents:
        number, data = len(objects) + 2, pack(content)
        if password is not None:
            data = rc4(hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10], data)
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents %d 0 R>>" % number
        objects += [page, stream(data, b"/Filter[%b]" % filters)]
    trailer = b""
    if password is not None:
        hashes = (b"00" * 32, rc4(key, PADDING).hex().encode())
        objects.append(b"<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>" % hashes)
        trailer = b"/Encrypt %d 0 R/ID[<01><01>]" % len(objects)
    body, index = b"%PDF-1.7\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, item in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, item)
    end = b"trailer\n<</Size %d/Root 1 0 R%b>>\nstartxref\n%d\n%%%%EOF"
    return body + index + end % (len(objects) + 1, trailer, len(body))


def scanned(pages):
    """Each page is a list of lines, and becomes a JPEG with no text layer."""
    images = [Image.new("L", (1240, 600), "white") for _ in pages]
    font = ImageFont.load_default(28)
    for image, lines in zip(images, pages, strict=True):
        ImageDraw.Draw(image).multiline_text((100, 100), "\n".join(lines), 0, font, spacing=18)
    file = io.BytesIO()
    images[0].save(file, "PDF", resolution=150, save_all=True, append_images=images[1:])
    return file.getvalue()


def data_url(pdf):
    return "data:application/pdf;base64," + base64.b64encode(pdf).decode()
