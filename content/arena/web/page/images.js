/** The images that the engine has asked for. They are decoded off the main thread. */
export class Images {
  /** @type {Map<number, ImageBitmap | "pending" | "failed">} */
  #all = new Map();
  #next = 1;

  /** @param {Uint8Array<ArrayBuffer>} file */
  decode(file) {
    const number = this.#next++;
    this.#all.set(number, "pending");
    createImageBitmap(new Blob([file])).then(
      // It may have been released meanwhile.
      (image) => (this.#all.has(number) ? this.#all.set(number, image) : image.close()),
      () => this.#all.has(number) && this.#all.set(number, "failed"),
    );
    return number;
  }

  /** @param {number} number */
  get(number) {
    const image = this.#all.get(number);
    return image instanceof ImageBitmap ? image : undefined;
  }

  /** @param {number} number */
  bytes(number) {
    if (this.#all.get(number) === "failed") throw new Error("it is no image");
    const image = this.get(number);
    return image && 4 * image.width * image.height;
  }

  /** @param {number} number */
  release(number) {
    this.get(number)?.close();
    this.#all.delete(number);
  }
}
