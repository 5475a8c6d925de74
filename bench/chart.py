"""Draws the rows that the benchmarks print as an SVG: each ratio, on a logarithmic scale."""

import math
import sys
from html import escape

ROW_HEIGHT, EVEN_X, DECADE_WIDTH, WIDTH = 24, 520, 100, 860


def main() -> None:
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in sys.stdin if "|" in line]
    height = ROW_HEIGHT * (len(rows) + 2)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">')
    print(f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>')
    print('<g font-family="sans-serif" font-size="13" fill="#16242a">')
    print(f'<text x="{EVEN_X}" y="18" text-anchor="middle">slower | faster than the peer</text>')
    for number, (work, _, peer, _, ratio) in enumerate(rows, 1):
        top, end = number * ROW_HEIGHT + 6, EVEN_X + DECADE_WIDTH * math.log10(float(ratio))
        box = f'x="{min(EVEN_X, end):.0f}" y="{top}" width="{abs(end - EVEN_X):.0f}" height="16"'
        print(f'<text x="10" y="{top + 13}">{escape(work)}, beside {escape(peer)}</text>')
        print(f'<rect {box} fill="{"#0b6e78" if end >= EVEN_X else "#9aadb4"}"/>')
        print(f'<text x="{max(EVEN_X, end) + 6:.0f}" y="{top + 13}">{ratio}×</text>')
    print(f'</g><path d="M{EVEN_X} {ROW_HEIGHT}V{height - 12}" stroke="#16242a"/></svg>')


if __name__ == "__main__":
    main()
