"""Screenshots and drawings, made here."""

import base64
import io
import random

from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps

RECEIPT = [
    "Harbour Bakery Ltd",
    "Date: 14 March 2027",
    "Served by Ida Brandt",
    "Rye bread          4.20",
    "Coffee beans       9.80",
    "Total:            14.00",
]


def screenshot(lines, ink="black", ground="white", size=16):
    image = Image.new("RGBA", (720, 420), ground)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).multiline_text((30, 30), "\n".join(lines), ink, font, spacing=12)
    return image


def bill(total_ink="black", total_ground=None, total_size=26):
    """A short bill, whose total stands at the height of 250 pixels."""
    image = Image.new("RGB", (760, 480), "white")
    draw = ImageDraw.Draw(image)
    head = "Northgate Timber Company\nThank you for buying your fence from us.\n"
    head += "Invoice number: NT-7714\nCustomer: Omar Haddad"
    draw.multiline_text((50, 40), head, "black", ImageFont.load_default(26), spacing=22)
    if total_ground:
        draw.rectangle((40, 242, 320, 290), total_ground)
    draw.text((50, 250), "Total: $735.40", total_ink, ImageFont.load_default(total_size))
    draw.text((50, 390), "Please pay before the month ends.", "black", ImageFont.load_default(26))
    return image


def in_shadow(image):
    light = Image.linear_gradient("L").resize(image.size).point(lambda level: 255 - level * 2 // 3)
    return ImageChops.multiply(image, light.convert("RGB"))


def on_a_desk(image):
    grain = random.Random(7).randbytes(400 * 300)
    desk = ImageOps.colorize(Image.frombytes("L", (400, 300), grain), "#321", "#a86")
    desk = desk.resize((1200, 900), Image.Resampling.BICUBIC)
    page = image.convert("RGBA").rotate(8, Image.Resampling.BICUBIC, expand=True)
    desk.paste(page, (180, 150), page)
    return desk


def house():
    image = Image.new("RGB", (1280, 960), "skyblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 760, 1280, 960), "green")
    draw.rectangle((400, 440, 880, 800), "wheat")
    draw.polygon([(340, 440), (640, 180), (940, 440)], "firebrick")
    draw.rectangle((590, 620, 690, 800), "saddlebrown")
    draw.rectangle((450, 500, 550, 590), "white", "black")
    draw.ellipse((1040, 60, 1220, 240), "yellow")
    return image


def car():
    image = Image.new("RGB", (640, 480), "lightblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 350, 640, 480), "gray")
    draw.polygon([(200, 260), (250, 190), (400, 190), (460, 260)], "red")
    draw.polygon([(230, 255), (262, 202), (392, 202), (432, 255)], "white")
    draw.rounded_rectangle((110, 255, 540, 340), 30, "red")
    for left in (165, 405):
        draw.ellipse((left, 300, left + 80, 380), "black")
        draw.ellipse((left + 22, 322, left + 58, 358), "silver")
    return image


def as_base64(image, kind="PNG", **options):
    output = io.BytesIO()
    (image.convert("RGB") if kind == "JPEG" else image).save(output, kind, **options)
    return base64.b64encode(output.getvalue()).decode()


def dense_page(line_count=150, last_line=""):
    """A4 at 300 dots an inch, with about 190 characters of small print to the line."""
    words = ["the", "tenant", "shall", "repair", "window", "before", "winter", "and", "garden"]
    chance = random.Random(7)
    lines = [" ".join(chance.choices(words, k=32)) for _ in range(line_count)]
    image = Image.new("L", (2480, 3508), "white")
    font = ImageFont.load_default(20)
    ImageDraw.Draw(image).multiline_text((60, 30), "\n".join([*lines, last_line]), "black", font)
    return image
