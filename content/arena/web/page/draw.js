const [FLOOR, WALL, EXIT, SPRITE, MENU] = [0, 1, 2, 3, 4];
const COLORS = { [FLOOR]: "#1b1f2a", [WALL]: "#59627a", [EXIT]: "#ffd166b0", [MENU]: "#0d0f14e0" };

/**
 * Fits the floor, which is the first figure, to the canvas.
 * @param {CanvasRenderingContext2D} context
 * @param {Float32Array} figures
 * @param {import("./images.js").Images} images
 */
export function draw(context, figures, images) {
  const { width, height } = context.canvas;
  const [, , middleX, middleY, reachX, reachY] = figures;
  const scale = Math.min(width / reachX, height / reachY) / 2;
  context.clearRect(0, 0, width, height);
  context.imageSmoothingEnabled = false;
  for (let start = 0; start < figures.length; start += 6) {
    const [look, detail, x, y, halfX, halfY] = figures.subarray(start, start + 6);
    const [left, top] = [width / 2 + (x - halfX - middleX) * scale, height / 2 - (y + halfY - middleY) * scale];
    const [across, down] = [2 * halfX * scale, 2 * halfY * scale];
    const image = look === SPRITE && images.get(detail);
    context.fillStyle = COLORS[look] ?? "magenta";
    if (image) context.drawImage(image, left, top, across, down);
    else context.fillRect(left, top, across, down);
    if (look !== MENU) continue;
    Object.assign(context, { font: "28px ui-monospace, monospace", textAlign: "center", textBaseline: "middle" });
    ["Resume", "Restart"].forEach((entry, index) => {
      context.fillStyle = index === detail ? "#ffd166" : "#8a93a6";
      context.fillText(entry, left + across / 2, top + (down * (index + 1)) / 3);
    });
  }
}
