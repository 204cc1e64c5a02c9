/** A Service of a built-in layer that people use. `access` lists it, however it is exposed. */
export interface Entrance {
  /** The product's name. */
  readonly title: string;
  readonly namespace: string;
  readonly service: string;
  /** The name of the port to use, where the Service has several. */
  readonly port?: string;
  /** Needed where the port's name and number do not show it. */
  readonly scheme?: string;
  /** The path that shows that it works, where `/` does not. */
  readonly page?: string;
  /** How to log in: with a password, or as a sentence says. */
  readonly login: PasswordLogin | string;
}

/** The password is in a Secret in the Service's namespace. */
export interface PasswordLogin {
  /** The user's name, unless the Secret gives another under `userKey`. */
  readonly user: string;
  readonly secret: string;
  readonly passwordKey: string;
  readonly userKey?: string;
}

export const NO_LOGIN = 'It asks for no password.';
